"""A file of findings that are known, and that the sanitizer is not to fail on."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, get_args

from clkit.errors import ArgumentError
from clkit.runtime.storage import PathLike
from clkit.tracing.findings import Finding, Kind

FORMAT, VERSION = "clkit-suppressions", 1
_FIELDS = {
    **dict.fromkeys(["kernel", "kind", "pattern", "file", "buffer", "expression", "reason"], str),
    "line": int,
}
_CHOICES = {"kind": get_args(Kind), "pattern": ("same-value", "compare-and-swap")}


@dataclass(frozen=True, eq=False)
class Suppression:
    """It silences a finding that matches every one of its fields."""

    name: str
    fields: Mapping[str, Any]

    def matches(self, kernel: str, finding: Finding) -> bool:
        facts = vars(finding) | {"kernel": kernel}
        return all(_matches(name, facts[name], value) for name, value in self.fields.items())


def _matches(name: str, fact: Any, wanted: Any) -> bool:
    if name == "expression":  # C has its own uses for * and [.
        return "".join(wanted.split()) in "".join(fact.split())
    if name == "file" and fnmatchcase(fact, f"*/{wanted}"):
        return True
    return fact is not None and fnmatchcase(str(fact), str(wanted))


def example(kernel: str, finding: Finding) -> str:
    """The entry that would silence this finding, wherever its line moves to."""
    fields = {"kernel": kernel, "kind": finding.kind, "expression": finding.expression}
    rows = (f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return "\n".join([f'format = "{FORMAT}"', f"version = {VERSION}", "[[suppress]]", *rows])


def read_suppressions(path: PathLike | None) -> list[Suppression]:
    if path is None:
        return []
    try:
        document = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise ArgumentError(f"{path} is not UTF-8 text. Save it again as that.") from None
    except tomllib.TOMLDecodeError as error:
        raise ArgumentError(f"{path} is not valid TOML: {error}.") from None
    if (found := (document.pop("format", None), document.pop("version", None))) != (
        FORMAT,
        VERSION,
    ):
        raise ArgumentError(
            f"{path} has format {found[0]!r}, version {found[1]!r}. This clkit reads only a file "
            f'that starts with format = "{FORMAT}" and version = {VERSION}.'
        )
    entries = document.pop("suppress", [])
    if document or not (isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise ArgumentError(f"In {path}, each entry must start with the line [[suppress]].")
    return [_checked(f"Entry {n} of {path}", entry) for n, entry in enumerate(entries, start=1)]


def _checked(name: str, entry: dict[str, Any]) -> Suppression:
    for field, value in entry.items():
        if field not in _FIELDS:
            raise ArgumentError(f"{name} has `{field}`. Its fields may be: {', '.join(_FIELDS)}.")
        if type(value) is not _FIELDS[field] or (value == "" and field != "reason"):
            wanted = "a whole number" if field == "line" else "text in quotes"
            raise ArgumentError(f"{name} has {field} = {value!r}, which must be {wanted}.")
        if field in _CHOICES and not any(fnmatchcase(one, str(value)) for one in _CHOICES[field]):
            choices = ", ".join(_CHOICES[field])
            raise ArgumentError(f"{name} has {field} = {value!r}. Use one of: {choices}.")
    fields = {field: value for field, value in entry.items() if field != "reason"}
    if not fields:
        raise ArgumentError(f"{name} would silence everything. Give it a kernel, a kind or a file.")
    return Suppression(name, fields)
