"""What was written against a release keeps working, and what was stored with one opens whole.

Each folder beside this file was made by record.py with the release that it is named after.
"""

import csv
import json
import shutil
from pathlib import Path

import nbformat
import pytest
from released import record

import clkit
from clkit import cli, ops
from clkit.course import exercises
from clkit.course.editions import lessons

RELEASES = [path.parent for path in sorted(Path(__file__).parent.glob("*/surface.json"))]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


def read(path):
    return json.loads(path.read_bytes())


def holds(now, then):
    """Whether everything stored then is there now. A later format may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then.keys() - {"version"})
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    # The median and its interval are worked out again, from samples kept to six digits.
    return now == pytest.approx(then, rel=1e-5) if isinstance(then, float) else now == then


def _is_like(one, other):
    return other is not None and one.split()[:2] == other.split()[:2]


def breaks(now, then):
    """The parameters that would make an old call fail, or mean something else."""
    # A parameter that was required may gain a default.
    relaxed = {p.split()[0]: p for p in then if p.endswith(" required")}
    now = [relaxed[p.split()[0]] if _is_like(p, relaxed.get(p.split()[0])) else p for p in now]
    positional = [[p for p in side if "POSITIONAL" in p] for side in (now, then)]
    moved = [old for new, old in zip(*positional, strict=False) if new != old]
    added = [p for p in now if p not in then and p.endswith("required") and " VAR_" not in p]
    return [*(p for p in then if p not in now), *moved, *added]


def test_a_break_is_noticed():
    a, b, c = "a POSITIONAL_OR_KEYWORD required", "b POSITIONAL_OR_KEYWORD 1", "c KEYWORD_ONLY 2"
    assert not breaks([a, b, c], [a])
    assert all(breaks(now, [a, b]) for now in ([a], [b, a], [a, b.replace("1", "2")]))
    assert breaks([b, a], [b])
    assert not holds({"rows": [{"a": 1.0}]}, {"rows": [{"a": 1.0, "b": None}]})


def test_every_release_is_found():
    assert "d84c1bf" in [folder.name for folder in RELEASES]


def test_signatures(release):
    now, then = record.signatures(), read(release / "surface.json")["signatures"]
    assert not then.keys() - now.keys()
    broken = {name: breaks(now[name], then[name]) for name in then if then[name] is not None}
    assert not {name: parameters for name, parameters in broken.items() if parameters}


def test_commands_lessons_and_exercises(release):
    promised, commands = read(release / "surface.json"), record.commands()
    for name, arguments in promised["commands"].items():
        assert set(arguments) <= set(commands[name])
    assert set(promised["lessons"]) <= {path.name for path in lessons()}
    assert set(promised["exercises"]) <= set(exercises.names())


@pytest.mark.parametrize("kind", [clkit.Sweep, clkit.Benchmark])
def test_results_open_whole(release, kind):
    path = release / f"{kind.__name__.lower()}.json"
    results = kind.load(path)
    assert holds(read(results.save(release / "again.json")), read(path))
    assert len(results) and results.plot().axes and "<table>" in results._repr_html_()


@pytest.mark.filterwarnings("error::clkit.TuningWarning")
def test_tuning_results_are_recalled(release, monkeypatch):
    monkeypatch.setenv("CLKIT_TUNING_DIR", str(release / "tuning"))
    assert "Remembered from tuning: tile=2." in ops.conv2d.plan(**record.convolution()).notes

    tuned = record.tune_kernel(reuse=True, seconds=0)
    assert tuned.recalled and holds(json.loads(json.dumps(tuned.best)), read(tuned.path)["options"])


def test_an_answered_notebook_gets_the_same_grades(release):
    assert cli.main(["grade", str(release / "ada"), "-o", str(release / "again.csv")]) == 0
    (now,), (then,) = (
        csv.DictReader((release / name).read_text(encoding="utf-8-sig").splitlines())
        for name in ("again.csv", "grades.csv")
    )
    assert holds(now, then) and {"passed", "wrong-values"} <= set(then.values())
    assert [column for column in now if column in then] == list(then)


@pytest.mark.thorough
def test_an_answered_notebook_runs(release):
    from nbclient import NotebookClient

    notebook = nbformat.read(release / "ada" / "02_work_items.ipynb", 4)
    NotebookClient(notebook, timeout=300).execute(cwd=release)
    checks = (cell for cell in notebook.cells if "exercise-check" in cell.metadata.get("tags", ()))
    right, wrong = (cell.outputs[-1].data["text/plain"] for cell in checks)
    assert ": passed" in right and ": passed" not in wrong
