"""A pack is a folder of exercises, and perhaps lessons. The built-in course is one."""

import difflib
import math
import re
import sys
import tomllib
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from clkit._folders import shipped_folder
from clkit.course.exercises.exercise import Exercise, read_text
from clkit.errors import ArgumentError, Error

FORMAT, VERSION = "clkit-pack", 1
BUILTIN = "builtin"
MANIFEST = "pack.toml"
HANDED_OUT = "packs"  # the folder, beside a student's notebooks, that holds their packs
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")

_NUMBER = (int, float)
_PACK_KEYS = {"format": str, "version": int, "title": str, "about": str, "lessons": str}
_PACK_KEYS |= {"tracks": list, "exercises": dict}
_EXERCISE_KEYS = {"points": _NUMBER, "over_budget": _NUMBER, "builtin": bool}


class Track(NamedTuple):
    title: str
    lessons: list[Path]


@dataclass(frozen=True)
class Pack:
    folder: Path
    title: str
    about: str
    tracks: Sequence[Track]
    exercises: Mapping[str, Exercise]

    @property
    def name(self) -> str:
        return BUILTIN if self is builtin() else self.folder.name

    @property
    def lessons(self) -> list[Path]:
        return [lesson for track in self.tracks for lesson in track.lessons]


@cache
def builtin() -> Pack:
    return _read(shipped_folder("kernels") / "exercises")


def read_pack(folder: str | Path) -> Pack:
    """A folder, or the word "builtin"."""
    path = Path(folder).expanduser().resolve()
    return builtin() if str(folder) == BUILTIN or path == builtin().folder else _read(path)


def handed_out(course: Path) -> list[Pack]:
    return [_read(path.parent) for path in sorted(course.glob(f"{HANDED_OUT}/*/{MANIFEST}"))]


def catalogue(packs: Sequence[Pack]) -> dict[str, Exercise]:
    """The exercises of these packs. A pack's own takes the place of a built-in one of its name."""
    found: dict[str, Exercise] = {}
    owners: dict[str, Pack] = {}
    for pack in sorted(packs, key=lambda pack: pack is not builtin()):
        for name, exercise in pack.exercises.items():
            if name in owners and owners[name] is not builtin():
                raise ArgumentError(
                    f"The packs {owners[name].name} and {pack.name} both have an exercise called "
                    f"{name}. Rename one."
                )
            found[name], owners[name] = exercise, pack
    return found


def at_hand() -> dict[str, Exercise]:
    """The built-in exercises, and those that were handed out with the notebooks in this folder."""
    return catalogue([builtin(), *handed_out(Path.cwd())])


def find(name: str, exercises: Mapping[str, Exercise] | None = None) -> Exercise:
    exercises = at_hand() if exercises is None else exercises
    if isinstance(name, str) and name in exercises:
        return exercises[name]
    close = difflib.get_close_matches(str(name), exercises, 1)
    advice = (
        f"Did you mean {close[0]!r}?"
        if close
        else f"exercises.names() lists them. If it came with a `{HANDED_OUT}` folder, keep that "
        "beside the notebook."
    )
    raise ArgumentError(f"There is no exercise called {name!r}. {advice}")


def is_builtin(exercise: Exercise) -> bool:
    return exercise.folder.parent == builtin().folder


@contextmanager
def blaming(folder: Path) -> Iterator[None]:
    """Turn whatever a pack's Python raises into a message that names its file and line."""
    try:
        yield
    except SyntaxError as error:
        where = f"{error.filename}, line {error.lineno}" if error.filename else f"In {folder}"
        raise ArgumentError(f"{where}: {error.msg}.") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
        if not theirs and isinstance(error, Error):
            raise
        where = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else "It stopped with"
        raise ArgumentError(f"{where}: {type(error).__name__}: {error}") from error


def _read(folder: Path) -> Pack:
    folder = folder.resolve()
    if not (path := folder / MANIFEST).is_file():
        raise ArgumentError(
            f"{folder} is not a pack: it has no {MANIFEST}. `clkit pack new` starts one."
        )
    try:
        manifest = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ArgumentError(f"{path} is not valid TOML: {error}.") from None
    if (found := (manifest.get("format"), manifest.get("version"))) != (FORMAT, VERSION):
        raise ArgumentError(
            f"{path} has format {found[0]!r}, version {found[1]!r}. This clkit reads only a pack "
            f'that starts with format = "{FORMAT}" and version = {VERSION}. If it is newer, '
            "upgrade clkit."
        )
    _require(manifest, _PACK_KEYS, str(path))
    with blaming(folder):
        common = {"common": _run(file, {})} if (file := folder / "common.py").is_file() else {}
        entries = manifest.get("exercises", {}).items()
        exercises = {name: _exercise(folder, name, entry, common) for name, entry in entries}
    title, about = manifest.get("title", folder.name), manifest.get("about", "")
    return Pack(folder, title, about, _tracks(folder, manifest), exercises)


def _require(table: Any, kinds: Mapping[str, Any], where: str) -> None:
    if not isinstance(table, dict):
        raise ArgumentError(f"{where} must be a table with some of: {', '.join(kinds)}.")
    for key, value in table.items():
        if key not in kinds:
            raise ArgumentError(f"{where} has the key {key!r}. Its keys are: {', '.join(kinds)}.")
        if not isinstance(value, kinds[key]):
            raise ArgumentError(f"{where}: {key} cannot be {value!r}.")


def _tracks(folder: Path, manifest: dict[str, Any]) -> list[Track]:
    """A lesson that no track names joins the last."""
    place = (folder / manifest.get("lessons", "lessons")).resolve()
    left = {path.name: path for path in sorted(place.glob("[!.]*.ipynb"))}
    tracks = []
    for entry in manifest.get("tracks") or [{}]:
        _require(entry, {"title": str, "lessons": list}, f"A track in {folder / MANIFEST}")
        tracks.append(Track(entry.get("title", ""), []))
        for name in map(str, entry.get("lessons", [])):
            if name not in left:
                raise ArgumentError(
                    f"{folder / MANIFEST} names the lesson {name} twice, or it is not in {place}."
                )
            tracks[-1].lessons.append(left.pop(name))
    tracks[-1].lessons.extend(left.values())
    return tracks


def _exercise(pack: Path, name: str, entry: Any, common: dict[str, ModuleType]) -> Exercise:
    where, folder = f"{name} in {pack / MANIFEST}", pack / name
    _require(entry, _EXERCISE_KEYS, where)
    points, share = entry.get("points", 1), entry.get("over_budget", 0.5)
    if not NAME.fullmatch(name):
        raise ArgumentError(f"{where} cannot be a kernel's name. Use letters, digits and _.")
    if not (0 <= points < math.inf and 0 <= share <= 1):
        raise ArgumentError(f"{where}: points must be 0 or more, and over_budget from 0 to 1.")

    if entry.get("builtin"):
        exercise = find(name, builtin().exercises)
        share, modules = entry.get("over_budget", exercise.over_budget), common
    else:
        modules = common | {"cases": _run(folder / "cases.py", common)}
        makers = _makers(modules["cases"])
        if len(makers) != 1:
            raise ArgumentError(f"{folder / 'cases.py'} must have one function marked @exercise.")
        exercise = replace(makers[0], name=name, folder=folder)

    hidden = []
    if (file := folder / "hidden.py").is_file():
        hidden = _makers(_run(file, modules))
        if not hidden:
            raise ArgumentError(f"{file} has no function marked @exercise. Add one, or delete it.")
    hidden = [replace(one, name=name, folder=exercise.folder) for one in hidden]
    return replace(exercise, points=points, over_budget=share, hidden=hidden)


def _makers(module: ModuleType) -> list[Exercise]:
    own = (
        one for one in vars(module).values() if getattr(one, "__module__", "") == module.__name__
    )
    return [one.exercise for one in own if isinstance(getattr(one, "exercise", None), Exercise)]


def _run(path: Path, importable: dict[str, ModuleType]) -> ModuleType:
    """Not an import, since every exercise has a cases.py and every pack a common.py."""
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    ours = importable | {path.stem: module}
    before = {name: sys.modules[name] for name in ours if name in sys.modules}
    sys.modules.update(ours)
    try:
        exec(compile(read_text(path), path, "exec"), vars(module))
    finally:
        for name in ours:
            del sys.modules[name]
        sys.modules.update(before)
    return module
