"""What a launch did: its accesses, its meetings, its faults and its counts, step by step.

A step is one access by all the lanes that made it together. Slots number a launch's work-items,
group by group, among the groups that ran.
"""

from array import array
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from struct import Struct
from typing import Literal, NamedTuple

import numpy as np

from clkit.interpreter.tree import CType, Node, Piece, Variable
from clkit.layouts.pixels import ImageFormat
from clkit.layouts.samplers import Sampler

# An exchange is an atomic that stores a value whatever was there before.
Action = Literal[
    "read", "write", "update", "atomic", "exchange", "atomic read", "copy from", "copy to",
    "barrier", "sub-group barrier", "copy", "wait", "call",
]  # fmt: skip
GOOD, OUT_OF_BOUNDS, MISALIGNED, BAD_INDEX = range(4)
_FACTS = ("site", "caller", "region", "status", "lanes", "pattern")
STEP = np.dtype([*((name, "i4") for name in _FACTS), ("offset", "i8")])
_PACKED = Struct("6iq")
MAX_PRINTED = 1_000_000  # characters


def step(*fields: int) -> "array[int]":
    """A row of STEP, as the record holds it."""
    return array("q", _PACKED.pack(*fields))


@dataclass(eq=False, repr=False)
class Site:
    """A place in the source that touches memory, calls a function, or is where lanes meet.

    It moves a value of `type`, whose components lie `cells` bytes from a pointer. `pieces` are
    what it touches, and `span` what must be in bounds. `vector` is the whole of a vector, if only
    some components are written. A `silent` site is left out of the record.
    """

    number: int
    action: Action
    node: Node
    type: CType
    space: str = "private"
    cells: "int | np.ndarray" = 0
    pieces: tuple[Piece, ...] = ()
    span: tuple[int, int] = (0, 0)
    alignment: int = 1
    vector: Piece | None = None
    block_alignment: int = 0  # of a sub-group's block read or write
    silent: bool = False

    @cached_property
    def expression(self) -> str:
        return self.node.text


@dataclass(eq=False, slots=True)
class Pattern:
    """How far each lane's pointer is from the first lane's. `bits` is all of these, or-ed.

    From turn to turn of a loop, the pointers mostly move together and keep their pattern. So the
    record holds a pattern once, and an analysis need look at it only once.
    """

    offsets: np.ndarray
    raw: bytes
    lowest: int
    highest: int
    bits: int
    number: int = 0  # once the record has kept it


UNIFORM = Pattern(np.zeros(1, np.int64), b"", 0, 0, 0, -1)


class Meeting(NamedTuple):
    """A barrier, an async copy or a wait, before step `step`. `values` are flags or events."""

    step: int
    site: int
    slots: np.ndarray  # the first of each work-group, or sub-group
    values: np.ndarray
    is_of_all: bool  # the groups of its batch


class Stray(NamedTuple):
    """Lanes that left a private array, or a row of any. `position` is the first one's index."""

    node: Node
    caller: int
    slots: np.ndarray
    array: str
    space: str
    length: int
    position: int


Reason = Literal[
    "read outside", "write outside", "not finite", "channel type", "half of float",
    "whole coordinates", "blended integers", "repeated pixels",
]  # fmt: skip


class Misuse(NamedTuple):
    """Lanes that used an image in a way that is undefined. `place` is the first one's.

    `instead` is how the name ends of the function that would suit the image.
    """

    reason: Reason
    node: Node
    caller: int
    slots: np.ndarray
    image: str
    format: ImageFormat
    place: tuple[np.generic, ...]
    sampler: Sampler | None = None
    instead: str = ""

    @property
    def is_fatal(self) -> bool:
        return self.reason != "half of float"


class Record:
    """The launch stops once it has recorded more than `limit` accesses."""

    def __init__(self, limit: int, *, faults_only: bool = False) -> None:
        self.limit, self.faults_only, self.accesses = limit, faults_only, 0
        self.steps = array("q")  # rows of STEP, whose `offset` is the first lane's
        self.patterns: list[np.ndarray] = [UNIFORM.offsets]
        self.stored: dict[Site, bytes | None] = {}  # the one value that a site ever stores
        self.meetings: list[Meeting] = []
        self.strays: list[Stray] = []
        self.misuses: list[Misuse] = []
        self.left_windows: dict[int, tuple[int, int]] = {}  # by step: a sub-buffer's bytes
        self.early_reads: set[tuple[int, int]] = set()  # sites that met unset bytes, and regions
        self.doubtful_lanes: set[int] = set()  # that read a private value which was never set
        self.doubtful_reads: dict[Variable, tuple[Node, int, int]] = {}  # the first: caller, slot
        self.lone_sub_groups: Node | None = None  # a call of theirs by only part of a group
        self.statements: Counter[tuple[int, int]] = Counter()  # by line and lanes
        self.flops: Counter[int] = Counter()  # by line
        self.printed: list[str] = []
        self.printed_length = 0
        self.lane_counts: list[int] = []
        self._latest: dict[Site, Pattern] = {}
        self._lane_sets: list[tuple[int, bytes]] = []
        self._lane_numbers: dict[tuple[int, bytes], int] = {}

    def __len__(self) -> int:
        return len(self.steps) // (STEP.itemsize // self.steps.itemsize)

    def pattern(self, site: Site, offsets: np.ndarray) -> Pattern:
        raw, latest = offsets.tobytes(), self._latest.get(site)
        if latest is None or latest.raw != raw:
            facts = offsets.min(), offsets.max(), np.bitwise_or.reduce(offsets)
            latest = self._latest[site] = Pattern(offsets, raw, *map(int, facts))
        return latest

    def keep(self, pattern: Pattern) -> int:
        is_small = max(pattern.highest, -pattern.lowest) < 2**31
        pattern.number = len(self.patterns)
        self.patterns.append(pattern.offsets.astype(np.int32) if is_small else pattern.offsets)
        return pattern.number

    def note_stored(self, site: Site, value: np.ndarray) -> None:
        if (known := self.stored.get(site, b"")) is not None:
            first = value[..., :1] if value.ndim else value
            is_same = known in (b"", first.tobytes()) and (not value.ndim or (value == first).all())
            self.stored[site] = first.tobytes() if is_same else None

    def number_lanes(self, first: int, bits: bytes, count: int) -> int:
        number = self._lane_numbers.setdefault((first, bits), len(self._lane_sets))
        if number == len(self._lane_sets):
            self._lane_sets.append((first, bits))
            self.lane_counts.append(count)
        return number

    def batch_of(self, lanes: int) -> int:
        """The first slot of the batch that these lanes are in."""
        return self._lane_sets[lanes][0]

    def slots(self, lanes: int) -> np.ndarray:
        first, bits = self._lane_sets[lanes]
        mask = np.unpackbits(np.frombuffer(bits, np.uint8)).view(bool)
        return (first + np.flatnonzero(mask)).astype(np.int32)

    def table(self) -> np.ndarray:
        """The steps, once the launch is over."""
        return np.frombuffer(self.steps, STEP)

    def forget_steps(self) -> None:
        self.steps, self._latest = array("q"), {}
