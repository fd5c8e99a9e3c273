"""How the rows of a matrix are shared out, for operations that reduce each row by itself."""

from typing import Any

from clkit._rounding import ceil_div
from clkit.ops.cpu.products import RegisterTile, register_width, tallies
from clkit.runtime.devices.device import Device

GROUPS = (64, 32, 128, 256)
_JOB_ELEMENTS = 8192  # enough to be worth a thread's asking for them
_MOST_QUADS = 16  # that a work-item keeps in its registers


def group_for_each(rows: int, group: int, **defines: object) -> dict[str, Any]:
    """A launch's keywords."""
    return {"items": (rows * group,), "group": (group,), "defines": {"GROUP": group, **defines}}


def on_threads(
    device: Device, rows: int, columns: int, **defines: object
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The last arguments of a cpu_vectors.cl, and its launch's keywords."""
    share = ceil_div(_JOB_ELEMENTS, columns)
    threads = min(device.compute_units, ceil_div(rows, share))
    vector = RegisterTile(1, 1, register_width(device), device._is_pocl).defines()
    grid = {"items": (threads,), "group": (1,), "defines": vector | defines}
    return (share, tallies(threads)), grid


def in_registers(
    device: Device, rows: int, columns: int, **defines: object
) -> dict[str, Any] | None:
    """The keywords of a gpu_registers.cl, or None if a work-group cannot hold a row."""
    quads, most = ceil_div(columns, 4), min(device.max_work_group_size, 512)
    # Four quads each keep enough loads under way, and a smaller group has a shorter tree.
    wanted = max(32, 1 << (ceil_div(quads, 4) - 1).bit_length())
    group = min(wanted, 1 << most.bit_length() - 1)
    if (each := ceil_div(quads, group)) > _MOST_QUADS:
        return None
    return group_for_each(rows, group, QUADS=each, WHOLE_QUADS=columns % 4 == 0, **defines)
