"""`clkit pack new` and `clkit pack check`: start an exercise, and prove that a pack is sound."""

import json
import pickle
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

from clkit._folders import replacing
from clkit.course.editions import write_edition
from clkit.course.exercises import packs
from clkit.course.exercises.checker import Grading, judge
from clkit.course.exercises.exercise import Exercise, read_text
from clkit.course.exercises.packs import Pack
from clkit.course.exercises.verdicts import Reason, Verdict
from clkit.errors import ArgumentError, Error

_BRIEFLY = Grading(explains=False)
_SEEDS = (1, 2)


class Claim(NamedTuple):
    """Something that must be true of a pack. `doubt` is empty if it is."""

    subject: str
    statement: str
    doubt: str = ""


class WrongAnswer(NamedTuple):
    """A file in wrong/. Its comments state its reason, and any words that its verdict must have."""

    name: str
    code: str
    reason: str
    says: list[str]


def new_exercise(pack: Path, name: str) -> list[Path]:
    """Add a working exercise to a pack, and start the pack if there is none. Returns its files."""
    manifest, folder = pack / packs.MANIFEST, pack / name
    if not packs.NAME.fullmatch(name) or name in ("lessons", "common", "cases"):
        raise ArgumentError(f"{name!r} cannot name an exercise. Use letters, digits and _.")
    if folder.exists():
        raise ArgumentError(f"{folder} exists. Pick another name.")
    title = json.dumps(pack.resolve().name, ensure_ascii=False)
    text = f'format = "{packs.FORMAT}"\nversion = {packs.VERSION}\ntitle = {title}\n'
    text = read_text(manifest) if manifest.exists() else text
    text = f"{text.rstrip()}\n\n[exercises.{name}]\npoints = 10\n"
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ArgumentError(f"Cannot add {name} to {manifest}: {error}.") from None

    template = packs.builtin().folder / "_template"
    sources = sorted(path for path in template.rglob("*") if path.suffix in (".md", ".cl", ".py"))
    files = [folder / source.relative_to(template) for source in sources]
    try:
        for source, file in zip(sources, files, strict=True):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(read_text(source).replace("KERNEL_NAME", name), "utf-8")
        with replacing(manifest) as partial:
            partial.write_text(text, "utf-8")
    except OSError as error:
        raise ArgumentError(f"Cannot write into {pack}: {error.strerror}.") from None
    return files


def prove(pack: Pack) -> Iterator[Claim]:
    for exercise in pack.exercises.values():
        try:
            yield from _prove_exercise(exercise)
        except Error as error:
            yield Claim(exercise.name, "its files can be used", str(error))
    folders = (path.parent.name for path in sorted(pack.folder.glob("[!_.]*/cases.py")))
    if left := [name for name in folders if name not in pack.exercises]:
        advice = f"Add [exercises.{left[0]}] to {packs.MANIFEST}, or put _ before its name."
        yield Claim(pack.name, "every exercise is listed", advice)
    if not pack.exercises:
        yield Claim(pack.name, "it has an exercise", "`clkit pack new` adds one.")
    if pack is not packs.builtin():
        statement = "the student edition checks answers, and holds no solution"
        yield Claim(pack.name, statement, _doubt_edition(pack))


def wrong_answers(exercise: Exercise) -> list[WrongAnswer]:
    found = []
    for path in sorted(exercise.folder.glob("wrong/*.cl")):
        code = read_text(path)
        reasons, says = (
            re.findall(rf"(?m)^// *{key}: *(.*\S)", code) for key in ("reason", "says")
        )
        failures = [r for r in get_args(Reason) if r not in ("passed", "not-attempted")]
        if len(reasons) != 1 or reasons[0] not in failures:
            raise ArgumentError(
                f"{path} needs one line `// reason: WORD`, with one of: {', '.join(failures)}."
            )
        # A verdict quotes lines of the answer, and must not find its words in these.
        code = re.sub(r"(?m)^// *says:.*", "", code)
        found.append(WrongAnswer(path.stem, code, reasons[0], says))
    return found


def _prove_exercise(exercise: Exercise) -> Iterator[Claim]:
    name = exercise.name
    if not exercise.task.startswith("# "):
        yield Claim(name, "the task has a title", "Start task.md with a line such as `# Scale`.")
    for maker in (exercise, *exercise.hidden):
        with packs.blaming(exercise.folder.parent):
            one, other = (pickle.dumps(maker.case(maker.largest)) for _ in range(2))
        if one != other:
            yield Claim(name, "its cases repeat", "Take every random number from `rng`.")

    verdicts = (judge(exercise, exercise.solution, Grading(seed)) for seed in _SEEDS)
    failure = next((repr(verdict) for verdict in verdicts if not verdict), "")
    yield Claim(name, "the solution passes" + ", hidden cases too" * bool(exercise.hidden), failure)

    stub = judge(exercise, exercise.stub, _BRIEFLY)
    yield Claim(name, f"the stub builds and fails ({stub.reason})", _doubt_stub(exercise, stub))

    for wrong in wrong_answers(exercise):
        verdict = judge(exercise, wrong.code, Grading(explains=bool(wrong.says)))
        statement, doubt = f"wrong/{wrong.name}.cl fails as {wrong.reason}", ""
        if verdict.reason != wrong.reason:
            doubt = f"It is {verdict.reason}. {judge(exercise, wrong.code, Grading())!r}"
        elif absent := [words for words in wrong.says if words not in verdict.message]:
            doubt = f"The verdict does not say {absent[0]!r}. {verdict!r}"
        elif exercise.hidden and judge(exercise, wrong.code):
            statement += ", in a hidden case only"
        yield Claim(name, statement, doubt)


def _doubt_stub(exercise: Exercise, stub: Verdict) -> str:
    if stub.reason in ("build-error", "signature", "not-checked"):
        return repr(stub)
    if stub or (exercise.hidden and judge(exercise, exercise.stub)):
        return "It passes the student's check, so there is nothing to do."
    if exercise.mark(stub.reason):
        return (
            "It is right already, so any idle edit would earn points. Give the exercise "
            f"over_budget = 0 in {packs.MANIFEST}."
        )
    return ""


def _doubt_edition(pack: Pack) -> str:
    with TemporaryDirectory() as folder:
        try:
            write_edition(folder, [pack])
            (copy,) = packs.handed_out(Path(folder))
            for name, exercise in pack.exercises.items():
                theirs = judge(copy.exercises[name], exercise.solution)
                if not theirs and judge(exercise, exercise.solution):
                    return f"Students get only cases.py and common.py to make cases. {theirs!r}"
        except Error as error:
            return str(error)
    return ""
