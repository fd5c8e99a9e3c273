"""The time of each layer of a network, with what Winograd saves in it, or what its bytes need."""

from typing import Any

from matplotlib.figure import Figure

from clkit._display import format_seconds
from clkit._drawing import draws
from clkit.models.llama.profiles import TokenProfile
from clkit.models.resnet.profiles import Profile
from clkit.viz import style
from clkit.viz.speed.timings import label_rows


@draws(Profile)
def plot_layers(layers: Profile) -> Figure:
    fig = style.figure(7, 1.1 + 0.19 * len(layers))
    axes = fig.subplots()
    tiled = [(row, fast, slow) for row, (_, winograd, fast, slow) in enumerate(layers) if winograd]
    others = [(row, time) for row, (_, winograd, time, _) in enumerate(layers) if not winograd]

    def bars(lengths: list[tuple[int, float]], label: str, **look: Any) -> None:
        rows, milliseconds = [row for row, _ in lengths], [1e3 * time for _, time in lengths]
        axes.barh(rows, milliseconds, height=0.72, label=label, **look)

    behind = {"color": style.FAINT, "edgecolor": style.RULE}
    bars([(row, direct) for row, _, direct in tiled], "the same layer, direct", **behind)
    bars([(row, seconds) for row, seconds, _ in tiled], "Winograd", color=style.BLUE)
    bars(others, "other layers", color=style.ORANGE)
    for row, seconds, direct in tiled:
        gain = f"  {direct / seconds:.1f}×"
        axes.text(1e3 * max(seconds, direct), row, gain, va="center", size=style.SMALL_SIZE)

    label_rows(axes, [layer.name for layer in layers])
    axes.margins(x=0.1)
    axes.set_xlabel("time (ms)")
    axes.grid(axis="x")
    fig.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=style.SMALL_SIZE)
    total = sum(layer.seconds for layer in layers)
    without = total + sum(direct - seconds for _, seconds, direct in tiled)
    style.title(axes, f"{format_seconds(total)} in all; {format_seconds(without)} without Winograd")
    return fig


@draws(TokenProfile)
def plot_token(profile: TokenProfile) -> Figure:
    fig = style.figure(7, 1.3 + 0.26 * len(profile.stages))
    axes, rows = fig.subplots(), range(len(profile.stages))
    took = [1e3 * stage.seconds for stage in profile.stages]
    least = [stage.bytes / profile.gbytes_per_s / 1e6 for stage in profile.stages]
    axes.barh(rows, took, height=0.72, color=style.BLUE, label="measured")
    roof = f"its bytes, at {profile.gbytes_per_s:.0f} GB/s"
    axes.barh(rows, least, height=0.3, color=style.ORANGE, label=roof)
    label_rows(axes, [f"{name} × {n}" if n > 1 else name for name, n, *_ in profile.stages])
    axes.set_xlabel("time (ms)")
    axes.grid(axis="x")
    fig.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=style.SMALL_SIZE)
    seconds, floor = map(format_seconds, (profile.seconds, profile.least_seconds))
    if profile.fused_seconds is not None:
        seconds += f" ({format_seconds(profile.fused_seconds)} fused)"
    style.title(axes, f"A token takes {seconds}; its bytes need {floor}")
    return fig
