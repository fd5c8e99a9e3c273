"""Read a layout's name.

Every library's names say the same two things in a different spelling: the order in which the
axes are nested, and which of them are also cut into blocks that sit innermost.

    nChw16c  =  b_fs_yx_fsv16  =  NC16HW16  =  CHW16  =  [n][c/16][h][w][c%16]

Bars in a oneDNN tag fold it into an image: nh|Cw|4c is rows, columns, and a pixel's channels.
"""

import re
from collections.abc import Iterable
from math import prod
from string import ascii_lowercase
from typing import NamedTuple

from clkit.errors import ArgumentError

__all__: list[str] = []

MAX_NAME_LENGTH = 100
MAX_BLOCKS = 12
MAX_BLOCK_LENGTH = 2**20

# A name's letters may come in any order. These strings give the order of the logical shape.
ACTIVATIONS = ("nc", "ncw", "nchw", "ncdhw")
IMAGES = ("chw", "cdhw")
WEIGHTS = ("oi", "oiw", "oihw", "oidhw", "goiw", "goihw", "goidhw")
RECURRENT = ("x", "tn", "tnc", "ldnc", "ldio", "ldgo", "ldigo")
GENERIC = tuple(ascii_lowercase[:rank] for rank in range(1, 13))
OPENVINO_DATA = ("bf", "bfyx", "bfzyx", "bfwzyx", "bfuwzyx", "bfvuwzyx")
OPENVINO = (*OPENVINO_DATA, "oi", "oiyx", "oizyx", "goiyx", "goizyx")

NUMBER = "[1-9][0-9]*"
ONEDNN_TAG = re.compile(rf"(?P<outer>[a-zA-Z]+)(?P<blocks>({NUMBER}[a-z])*)")
OPENVINO_NAME = re.compile(
    rf"(?P<outer>(([a-z]s|[a-rt-z]+)_)+)(?P<blocks>[a-z]s[av]{NUMBER}(_[a-z]s[av]{NUMBER})*)"
)
CAPITALS = re.compile(
    rf"k?(?P<outer>[A-Z]+|[A-Z]*C/?(?P<slice>{NUMBER})[A-Z]+)(?P<lanes>{NUMBER})?"
)
ROW_MAJOR = ("plain", "LINEAR", "kLINEAR")


class Nesting(NamedTuple):
    """What a name says, before any size is known."""

    axes: tuple[str, ...]  # in the order of the logical shape
    order: tuple[str, ...]  # in the order of memory, outermost first
    blocks: tuple[tuple[str, int], ...] = ()  # (axis, length), inside all of those
    folds: tuple[int, ...] = ()  # for an image, how many digits make each of its axes


def parse(name: str, rank: int) -> Nesting:
    """The nesting that `name` spells, for a tensor with `rank` axes."""
    if not isinstance(name, str):
        raise ArgumentError(f"A layout's name is a string such as 'nChw16c', not {name!r:.60}.")
    if len(name) > MAX_NAME_LENGTH:
        raise _refusal(name, f"it has {len(name)} characters, and the limit is {MAX_NAME_LENGTH}")

    if name in ROW_MAJOR:
        nesting = _row_major(rank)
    elif "|" in name:
        nesting = _read_image(name)
    elif match := CAPITALS.fullmatch(name):
        nesting = _read_capitals(match, rank)
    elif match := ONEDNN_TAG.fullmatch(name):
        nesting = _read_onednn(match)
    elif match := OPENVINO_NAME.fullmatch(name):
        nesting = _read_openvino(match)
    else:
        raise _refusal(name, "it is not an order of axes followed by their blocks")

    _check_limits(name, nesting)
    if len(nesting.axes) != rank:
        raise ArgumentError(
            f"Layout {name!r} needs a shape of length {len(nesting.axes)}, but this one has "
            f"length {rank}. Give the sizes in the order ({', '.join(nesting.axes)})."
        )
    return nesting


def _row_major(rank: int) -> Nesting:
    enough_letters = rank <= len(ascii_lowercase)
    axes = tuple(ascii_lowercase[axis] if enough_letters else f"a{axis}" for axis in range(rank))
    return Nesting(axes, axes)


def _read_onednn(match: re.Match[str]) -> Nesting:
    """OIhw4i16o4i: a capital is an axis cut into blocks, and 16o is a block of 16 along o."""
    order = match["outer"].lower()
    # A name with no blocks, such as bfyx, reads the same way in either library.
    families = ACTIVATIONS + IMAGES + WEIGHTS + RECURRENT + GENERIC + OPENVINO
    axes = _logical_order(match.string, order, families)
    blocks = [(axis, int(length)) for length, axis in re.findall(r"(\d+)(.)", match["blocks"])]
    cut = [letter.lower() for letter in match["outer"] if letter.isupper()]
    _check_blocks(match.string, cut, blocks, "a capital letter")
    return Nesting(axes, tuple(order), tuple(blocks))


def _read_image(name: str) -> Nesting:
    *sides, _ = parts = name.split("|")
    match = ONEDNN_TAG.fullmatch("".join(parts))
    if not match or len(sides) > 3 or not all(side[-1:].isalpha() for side in sides):
        raise _refusal(name, "bars part a tag into an image's axes and channels, as in nh|Cw|4c")
    folds = tuple(sum(map(str.isalpha, part)) for part in parts)
    return _read_onednn(match)._replace(folds=folds)


def _read_openvino(match: re.Match[str]) -> Nesting:
    """b_fs_yx_fsv16: fs is the axis f cut into slices, and fsv16 (or fsa16) a block of 16."""
    words = match["outer"].split("_")
    order = "".join(word.removesuffix("s") for word in words)
    axes = _logical_order(match.string, order, OPENVINO)
    blocks = [(word[0], int(word[3:])) for word in match["blocks"].split("_")]
    cut = [word[0] for word in words if word.endswith("s")]
    _check_blocks(match.string, cut, blocks, "an s after its letter")
    return Nesting(axes, tuple(order), tuple(blocks))


def _read_capitals(match: re.Match[str], rank: int) -> Nesting:
    """NHWC, NC4HW4, CHW32: a number at the end is a block of channels."""
    name = match.string
    order = "".join(filter(str.isalpha, match["outer"])).lower()
    axes = _logical_order(name, order, ACTIVATIONS + IMAGES + WEIGHTS)
    if match["slice"] not in (None, match["lanes"]):
        raise _refusal(name, f"C is cut into blocks of {match['slice']}, so it must end in that")
    if match["lanes"] and "c" not in axes:
        raise _refusal(name, "the final number is a block of channels, but there is no C")
    blocks = (("c", int(match["lanes"])),) if match["lanes"] else ()

    # TensorRT leaves the batch axes out of its names: there may be any number, all outermost.
    extra = rank - len(axes) if "".join(axes) in IMAGES else 0
    batch = ("n",) if extra == 1 else tuple(f"n{axis}" for axis in range(extra))
    return Nesting((*batch, *axes), (*batch, *order), blocks)


def _logical_order(name: str, letters: str, families: Iterable[str]) -> tuple[str, ...]:
    for family in families:
        if sorted(family) == sorted(letters):
            return tuple(family)
    raise _refusal(name, f"the letters {letters!r} are not a known set of axes, each used once")


def _check_blocks(name: str, cut: list[str], blocks: list[tuple[str, int]], mark: str) -> None:
    blocked = [axis for axis, _ in blocks]
    for axis in cut:
        if axis not in blocked:
            raise _refusal(name, f"axis {axis} is marked as blocked, but no block length follows")
    for axis in blocked:
        if axis not in cut:
            raise _refusal(name, f"it has a block along {axis}, so that axis needs {mark}")


def _check_limits(name: str, nesting: Nesting) -> None:
    if len(nesting.blocks) > MAX_BLOCKS:
        raise _refusal(name, f"it has {len(nesting.blocks)} blocks, and the limit is {MAX_BLOCKS}")
    for axis, _ in nesting.blocks:
        span = prod(length for along, length in nesting.blocks if along == axis)
        if span > MAX_BLOCK_LENGTH:
            raise _refusal(name, f"blocks along {axis} span {span}; at most {MAX_BLOCK_LENGTH} may")


def _refusal(name: str, reason: str) -> ArgumentError:
    return ArgumentError(
        f"Cannot read the layout name {name[:MAX_NAME_LENGTH]!r}: {reason}. Use a oneDNN tag "
        "(nchw, nChw16c, aBcd16b), an OpenVINO name (bfyx, b_fs_yx_fsv16), or capitals "
        "(NHWC, NC4HW4, CHW32)."
    )
