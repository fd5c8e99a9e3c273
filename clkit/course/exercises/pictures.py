"""Pictures of a failing case: its arrays and its work-items, as grids of cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from clkit._rounding import ceil_div
from clkit.checking import Report
from clkit.runtime.plan import Buffer, Launch
from clkit.tracing import Finding, Trace
from clkit.viz import style

PLAIN, GOOD, BAD, STRAY, EMPTY, ABSENT = range(6)
_COLORS = to_rgba_array(
    [style.FAINT, "#bfe0f5", style.ORANGE, style.PURPLE, style.SLATE, style.BACKGROUND]
)
_WIDTH = 9.0  # inches, like all the lengths here
_LEFT, _TOP, _BOTTOM = 0.75, 0.35, 0.5  # a panel's margins
_WRAP = 16  # A 1-D array is folded into rows of this many cells.
_LARGEST_INPUT = 64


@dataclass
class Panel:
    """An array of kinds, such as GOOD and BAD, with a label for each cell where there is room."""

    title: str
    kinds: np.ndarray
    labels: np.ndarray | None = None
    axes: tuple[str, str] | None = None
    group: tuple[int, ...] = ()  # the work-group, to outline
    first: int = 0  # the index of a 1-D array's first cell

    def __post_init__(self) -> None:
        if self.kinds.ndim > 2 and self.kinds.shape[-1] == 1:  # It would be one tall column.
            self.title, self.kinds = f"{self.title}[…, 0]", self.kinds[..., 0]
            self.labels = None if self.labels is None else self.labels[..., 0]

    def folded(self, array: np.ndarray, fill: object) -> np.ndarray:
        if array.ndim > 1:
            return array.reshape(-1, array.shape[-1])
        columns = min(array.size, _WRAP)
        return np.append(array, [fill] * (-array.size % columns)).reshape(-1, columns)

    @property
    def size(self) -> tuple[float, float]:
        rows, columns = self.folded(self.kinds, ABSENT).shape
        if self.is_labelled:
            return columns * 0.48, rows * 0.27
        side = min(0.2, 3.6 / columns, 3.6 / rows)
        return columns * side, rows * side

    @property
    def is_labelled(self) -> bool:
        return self.labels is not None and max(self.folded(self.kinds, ABSENT).shape) <= _WRAP

    def draw(self, axes: Axes) -> None:
        kinds = self.folded(self.kinds, ABSENT).astype(int)
        rows, columns = kinds.shape
        edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
        gap = 1.0 if self.size[0] / columns > 0.1 else 0.2
        axes.pcolormesh(*edges, _COLORS[kinds], edgecolors=style.BACKGROUND, linewidth=gap)
        if self.labels is not None and self.is_labelled:
            for (row, column), text in np.ndenumerate(self.folded(self.labels, "")):
                axes.text(column, row, text, ha="center", va="center", size=8, color=style.INK)
        if self.group:
            outline = {"color": style.INK, "linewidth": 1, "clip_on": False}
            axes.vlines(edges[0][:: self.group[0]], -0.5, rows - 0.5, **outline)  # type: ignore[arg-type]
            axes.hlines(edges[1][:: self.group[1]], -0.5, columns - 0.5, **outline)  # type: ignore[arg-type]
        axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), frame_on=False)
        style.title(axes, self.title)
        self._name_axes(axes, rows, columns)

    def _name_axes(self, axes: Axes, rows: int, columns: int) -> None:
        down = range(0, rows, ceil_div(rows, _WRAP))
        if self.kinds.ndim > 1:
            leading = self.kinds.shape[:-1]
            names = [",".join(map(str, np.unravel_index(row, leading))) for row in down]
            titles = ("column", "row" if self.kinds.ndim == 2 else "outer\nindices")
        else:
            names = [f"{self.first + row * columns} +" for row in down]
            titles = ("index", "")
        axes.set_yticks(down, names if self.kinds.ndim > 1 or rows > 1 else [""])
        across = range(0, columns, 1 if self.is_labelled else ceil_div(columns, 8))
        axes.set_xticks(across, [str(column + self.first * (rows == 1)) for column in across])
        axes.tick_params(length=0)
        axes.set(xlabel=(self.axes or titles)[0], ylabel=(self.axes or titles)[1])


def plot_values(
    inputs: Mapping[str, np.ndarray], name: str, report: Report, unwritten: np.ndarray
) -> Figure:
    """The inputs, if they are small enough to work through, then the result and the right one."""
    given = [
        Panel(title, np.full(array.shape, PLAIN), _numbers(array))
        for title, array in inputs.items()
        if array.size <= _LARGEST_INPUT
    ]
    kinds = np.select([unwritten, report.wrong], [EMPTY, BAD], GOOD)
    results = [
        Panel(f"your {name}", kinds, np.where(unwritten, "", _numbers(report.got))),
        Panel(f"expected {name}", np.full(kinds.shape, PLAIN), _numbers(report.want)),
    ]
    if (_numbers(report.got) == _numbers(report.want))[report.wrong].any():
        results.append(Panel("difference", kinds, _numbers(report.got - report.want)))
    legend = {GOOD: "right", BAD: "wrong", EMPTY: "never written"}
    return _sheet([[panel for panel in given if panel.is_labelled], results], legend)


def plot_finding(trace: Trace, finding: Finding) -> Figure:
    """The work-items at fault, and the place in the array if it is one of the arguments."""
    if finding.arrived is not None:
        panel = _work_items(trace.plan.launches[0], finding.items)
        panel.kinds[panel.kinds == GOOD] = PLAIN
        panel.kinds.flat[finding.arrived] = GOOD
        return _sheet([[panel]], {GOOD: "reach it", BAD: "do not", PLAIN: "other groups"})
    panels = [_work_items(trace.plan.launches[0], finding.items)]
    outside = finding.kind == "out-of-bounds"
    for buffer in trace.plan.buffers:
        if buffer.name == finding.buffer and outside:
            panels.append(_strays(buffer, trace.accesses))
        elif buffer.name == finding.buffer and finding.element is not None:
            kinds = np.full(buffer.layout.shape, PLAIN)
            kinds[finding.element] = STRAY
            panels.append(Panel(buffer.name, kinds))
    place = "touched, but outside it" if outside else "where it first happens"
    return _sheet(
        [panels], {GOOD: "fine", BAD: "at fault", PLAIN: f"{finding.buffer}", STRAY: place}
    )


def plot_counts(buffer: Buffer, accesses: np.ndarray, verb: str, most: int) -> Figure:
    """How often each element of a buffer is accessed."""
    counts = np.zeros(buffer.layout.size, int)
    for offset, size in accesses[["offset", "size"]].tolist():
        counts[offset // buffer.dtype.itemsize : (offset + size) // buffer.dtype.itemsize] += 1
    counts = counts.reshape(buffer.layout.shape)
    title = f"Times that each element of {buffer.name} is {verb}"
    panel = Panel(title, np.where(counts > most, BAD, GOOD), counts.astype(str))
    return _sheet([[panel]], {GOOD: f"at most {most}", BAD: f"more than {most}"})


def plot_workloads(counts: np.ndarray, space: str, most: int) -> Figure:
    fig = style.figure(7, 2.6)
    axes = fig.subplots()
    axes.bar(range(len(counts)), counts, color=np.where(counts > most, style.ORANGE, style.BLUE))
    axes.axhline(most, color=style.INK, linestyle="--", linewidth=1, label=f"budget: {most}")
    axes.set(xlabel="work-item (global id)", ylabel="values read")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(frameon=False, fontsize=style.LABEL_SIZE, loc="lower right", bbox_to_anchor=(1, 1))
    style.title(axes, f"Reads of {space} memory")
    return fig


def _work_items(launch: Launch, at_fault: np.ndarray) -> Panel:
    kinds = np.full(launch.global_size[::-1], GOOD)
    kinds.flat[at_fault] = BAD
    group = launch.local_size or launch.global_size
    if kinds.ndim == 1:
        folded = min(group[0], _WRAP), max(group[0] // _WRAP, 1)
        return Panel("work-items", kinds, axes=("global id", ""), group=folded)
    down = "global id 1" if kinds.ndim == 2 else "global ids\n2, 1"
    return Panel("work-items", kinds, axes=("global id 0", down), group=group)


def _strays(buffer: Buffer, accesses: np.ndarray) -> Panel:
    """The buffer as flat memory, with as many of the places outside it as fit."""
    size, itemsize = buffer.layout.size, buffer.dtype.itemsize
    bad = accesses[(accesses["buffer"] == buffer.name) & ~accesses["executed"]]
    places = np.concatenate([bad["offset"], bad["offset"] + bad["size"] - 1]) // itemsize
    places = places[(places < 0) | (places >= size)]
    near = places[(places >= -4 * _WRAP) & (places < size + 8 * _WRAP)]
    first = int(near.min(initial=0))
    kinds = np.full(int(near.max(initial=size - 1)) + 1 - first, ABSENT)
    kinds[-first : size - first] = PLAIN
    kinds[near - first] = STRAY
    farther = ", and farther" if len(near) < len(places) else ""
    return Panel(f"{buffer.name} in memory{farther}", kinds, first=first)


def _numbers(array: np.ndarray) -> np.ndarray:
    texts = [f"{value:.{2 if abs(value) < 0.1 else 3}g}" for value in array.ravel().tolist()]
    return np.reshape(texts, array.shape)


def _sheet(groups: Sequence[Sequence[Panel]], legend: Mapping[int, str]) -> Figure:
    """Set panels like words in lines. Each group starts a line."""
    placed, width, bottom = [], 5.2, 0.0
    for group in groups:
        left, top = 0.0, bottom
        for panel in group:
            room = _LEFT + max(panel.size[0], 0.105 * len(panel.title)) + 0.1
            if left and left + room > _WIDTH:
                left, top = 0.0, bottom
            placed.append((panel, left + _LEFT, top + _TOP))
            left += room
            width, bottom = max(width, left), max(bottom, top + _TOP + panel.size[1] + _BOTTOM)

    height = bottom + 0.35
    fig = style.figure(width, height, layout=None)
    for panel, left, top in placed:
        wide, tall = panel.size
        box = (left / width, 1 - (top + tall) / height, wide / width, tall / height)
        panel.draw(fig.add_axes(box))
    used = {kind for panel, _, _ in placed for kind in np.unique(panel.kinds).tolist()}
    keys = [Patch(color=_COLORS[kind], label=text) for kind, text in legend.items() if kind in used]
    fig.legend(handles=keys, loc="lower left", ncols=4, frameon=False, fontsize=style.LABEL_SIZE)
    return fig
