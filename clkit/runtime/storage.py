"""Results on disk: JSON that names its format and its version."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from clkit._folders import replacing
from clkit.errors import ArgumentError

T = TypeVar("T")
PathLike = str | os.PathLike[str]


def save(path: PathLike, kind: str, version: int, contents: Mapping[str, Any]) -> Path:
    document = {"format": kind, "version": version, **contents}
    text = json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)
    return write_text(path, text + "\n")


def write_text(path: PathLike, text: str) -> Path:
    """Write the whole file or none of it, so that an interrupt cannot spoil an earlier result."""
    target = Path(path).expanduser()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as partial:
            partial.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ArgumentError(
            f"Cannot write {target}: {error.strerror}. Pick another path."
        ) from None
    return target


def load(path: PathLike, kind: str, version: int, read: Callable[[dict[str, Any]], T]) -> T:
    source = Path(path).expanduser()
    try:
        document = json.loads(source.read_bytes())
    except OSError as error:
        raise ArgumentError(f"Cannot read {source}: {error.strerror}.") from None
    except ValueError as error:
        raise ArgumentError(f"{source} is not a {kind} file: {error}.") from None
    check_heading(source, document, kind, version, "measure again")
    try:
        return read(document)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ArgumentError(f"{source} is damaged ({error!r}). Measure again.") from None


def check_heading(source: Path, heading: object, kind: str, version: int, remedy: str) -> None:
    if not isinstance(heading, dict) or heading.get("format") != kind:
        raise ArgumentError(f"{source} is not a {kind} file.")
    if heading.get("version") != version:
        raise ArgumentError(
            f"{source} has version {heading.get('version')!r} of the {kind} format, but this "
            f"clkit reads version {version}. Upgrade clkit, or {remedy}."
        )
