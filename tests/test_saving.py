"""A file that is being replaced stays whole until its successor is."""

import errno
import shutil
from pathlib import Path

import pytest

from clkit import cli
from clkit.course.grading import command
from clkit.course.grading.journal import Result


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 1)]
)
def test_old_grades_outlive_a_run_that_fails(tmp_path, monkeypatch, failure, status):
    def fail(*_):
        raise failure

    folder = shutil.copytree(Path(__file__).parent / "released" / "d84c1bf" / "ada", tmp_path / "a")
    old = tmp_path / "grades.csv"
    old.write_text("last week's")
    monkeypatch.setattr(Path, "write_bytes", fail)
    monkeypatch.setattr(
        command, "examine", lambda asked, *_, **__: dict.fromkeys(asked, Result("passed"))
    )
    assert cli.main(["grade", str(folder), "-o", str(old), "--overwrite"]) == status
    assert old.read_text() == "last week's" and set(tmp_path.iterdir()) == {folder, old}


def test_a_replaced_file_keeps_its_links_and_its_privacy(tmp_path):
    from clkit._folders import replacing

    (target := tmp_path / "grades.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    with replacing(link) as partial:
        partial.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600
