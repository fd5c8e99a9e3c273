"""Global and local sizes: reading them, and refusing those that cannot launch."""

import math
import operator
from itertools import product
from typing import Any, NamedTuple

from clkit._rounding import round_up
from clkit.errors import ArgumentError
from clkit.runtime.devices.device import Device

Size = tuple[int, ...]
MAX_WORK_ITEMS = 2**40
MAX_OFFSET = 2**32


class Limits(NamedTuple):
    """What the driver says of one built kernel."""

    work_group_size: int
    required_size: Size | None
    local_memory: int


def _whole_numbers(name: str, size: Any) -> Size:
    try:
        return tuple(map(operator.index, size if hasattr(size, "__len__") else [size]))
    except TypeError:
        raise ArgumentError(
            f"{name} is {size!r}; it must be whole numbers, such as (1024,). Divide with //."
        ) from None


def as_size(name: str, size: Any, smallest: int) -> Size:
    numbers = _whole_numbers(name, size)
    if not 1 <= len(numbers) <= 3 or min(numbers) < smallest:
        raise ArgumentError(f"{name} is {numbers}; it needs 1 to 3 numbers, each ≥ {smallest}.")
    if math.prod(numbers) > MAX_WORK_ITEMS:
        raise ArgumentError(f"{name} is {numbers}, past the limit of 2**40 work-items.")
    return numbers


def as_offset(offset: Any, global_size: Size) -> Size | None:
    """None stands for zeros."""
    if offset is None:
        return None
    numbers = _whole_numbers("global_offset", offset)
    if len(numbers) != len(global_size) or not all(0 <= n < MAX_OFFSET for n in numbers):
        raise ArgumentError(
            f"global_offset is {numbers}; it needs a number from 0 to {MAX_OFFSET - 1:,} for each "
            f"axis of global_size {global_size}."
        )
    return numbers if any(numbers) else None


def launchable_local_size(
    entry: str, global_size: Size, local_size: Size | None, limits: Limits, device: Device
) -> Size | None:
    """The local size to launch with, or an error that offers sizes that work."""
    required = limits.required_size
    if required:
        if local_size and (*local_size, 1, 1)[:3] != required:
            raise ArgumentError(
                f"{entry} declares reqd_work_group_size{required}, but local_size is {local_size}."
            )
        needed = max(axis + 1 for axis, size in enumerate(required) if size > 1 or axis == 0)
        local_size = local_size or required[: max(len(global_size), needed)]
    if local_size is None:
        return None
    if len(local_size) != len(global_size):
        raise ArgumentError(
            f"global_size {global_size} and local_size {local_size} need as many dimensions."
        )

    pairs = list(zip(global_size, local_size, strict=True))
    most = min(limits.work_group_size, device.max_work_group_size)
    sides = device.max_work_item_sizes[: len(pairs)]
    if math.prod(local_size) > most or any(map(operator.gt, local_size, sides)):
        problem = (
            f"local_size {local_size} makes {math.prod(local_size)} work-items, but on {device} "
            f"{entry} takes at most {most} in a group and {sides} along the axes."
        )
    elif any(total % part for total, part in pairs):
        rounded = tuple(round_up(total, part) for total, part in pairs)
        problem = (
            f"local_size {local_size} does not divide global_size {global_size}. Round global_size "
            f"up to {rounded} and let the spare work-items return."
        )
    else:
        return local_size
    if required:
        raise ArgumentError(problem)
    nearest = " and ".join(map(str, _nearest(global_size, local_size, sides, most)))
    raise ArgumentError(f"{problem} The nearest local sizes that work are {nearest}.")


def _nearest(global_size: Size, local_size: Size, sides: Size, most: int) -> list[Size]:
    divisors = [
        [part for part in range(1, min(side, most) + 1) if max(total, 1) % part == 0]
        for total, side in zip(global_size, sides, strict=True)
    ]

    def distance(size: Size) -> float:
        return sum(math.log(a / b) ** 2 for a, b in zip(size, local_size, strict=True))

    fitting = (size for size in product(*divisors) if math.prod(size) <= most)
    return sorted(sorted(fitting, key=distance)[:2])
