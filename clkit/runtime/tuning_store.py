"""The winners of tuning, remembered for each device.

Each has a small file of its own, replaced in one step. So two notebooks can tune at once with no
lock, and a damaged file costs no other winner.
"""

import hashlib
import json
import os
import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from clkit.errors import ArgumentError, TuningWarning
from clkit.runtime import storage
from clkit.runtime.devices.device import Device

_FORMAT = "clkit-tuning", 1
_ignored = ContextVar("ignored", default=False)


@contextmanager
def ignored() -> Iterator[None]:
    """Within this, nothing is recalled, so plans follow the default rules."""
    token = _ignored.set(True)
    try:
        yield
    finally:
        _ignored.reset(token)


def path_of(device: Device, key: Mapping[str, Any]) -> Path:
    folder = os.environ.get("CLKIT_TUNING_DIR") or user_data_path("clkit") / "tuning"
    identity = json.dumps([str(device), device.compute_units, key], sort_keys=True)
    return Path(folder).expanduser() / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.json"


def recall(device: Device, key: Mapping[str, Any]) -> dict[str, Any] | None:
    path = path_of(device, key)
    # Unlike Path.exists, this gives False for a folder that may not be read.
    if _ignored.get() or not os.path.exists(path):  # noqa: PTH110
        return None
    try:
        return _read(path)
    except ArgumentError as error:
        warnings.warn(f"{error} It is left as it is, and not used.", TuningWarning, stacklevel=2)
        return None


def remember(
    device: Device, key: Mapping[str, Any], options: Mapping[str, Any], seconds: float
) -> Path:
    path = path_of(device, key)
    try:
        _read(path)
    except ArgumentError as error:
        with suppress(OSError):  # There is no such file yet.
            kept = path.rename(path.with_suffix(f".{uuid.uuid4().hex[:8]}.unreadable"))
            warnings.warn(f"{error} It is kept as {kept.name}.", TuningWarning, stacklevel=2)
    contents = {"device": str(device), "for": key, "options": options, "seconds": seconds}
    return storage.save(path, *_FORMAT, contents)


def _read(path: Path) -> dict[str, Any]:
    return storage.load(path, *_FORMAT, lambda stored: _with_tuples({**stored["options"]}))


def _with_tuples(value: Any) -> Any:
    """JSON turns tuples into lists."""
    if isinstance(value, dict):
        return {name: _with_tuples(item) for name, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
