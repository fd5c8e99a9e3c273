"""The sanitizer for each of pytest's tests. pytest_clkit.py adds the options."""

import re
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest

from clkit.capturing import wrapping
from clkit.capturing.choices import Choice
from clkit.capturing.environment import environment
from clkit.capturing.launches import launches
from clkit.capturing.origins import Neighbourhood
from clkit.capturing.sanitizer import ALIKE, sanitize
from clkit.capturing.suppressions import read_suppressions
from clkit.errors import Error
from clkit.tracing.findings import counted

_CHOICE = Choice(alike=ALIKE)
_SHOWN = 20  # notes of each kind, without -v


class Plugin:
    """The layer captures while its file exists: for a test's set-up, its call and its teardown."""

    def __init__(self, config: pytest.Config) -> None:
        options, here = config.known_args_namespace, config.invocation_params.dir
        self._html = options.clkit_html and here / options.clkit_html
        self._near, self._config = Neighbourhood([config.rootpath]), config
        folder, patch = TemporaryDirectory(prefix="clkit-"), pytest.MonkeyPatch()
        config.add_cleanup(folder.cleanup)
        config.add_cleanup(patch.undo)
        self._file = Path(folder.name, "capture")
        try:
            self._suppressions = read_suppressions(options.clkit_suppressions)
            variables, _ = environment(self._file, _CHOICE)
        except Error as error:
            raise pytest.UsageError(f"--clkit-sanitize: {error}") from None
        for name, value in variables.items():
            patch.setenv(name, value)
        patch.setattr("pyopencl._PYOPENCL_NO_CACHE", True)  # It has read its variable already.
        self._latest: dict[str, Any] = {}
        self._counts = Counter[str]()
        self._notes: dict[str, dict[str, str]] = {"Sampled or assumed": {}, "Not checked": {}}

    def _checked(self, item: pytest.Item, phase: str) -> Generator[None, Any, Any]:
        wrapping.start(self._file)
        try:
            result = yield
        except pytest.skip.Exception:  # A skip's report would not show the finding.
            if found := self._check(item):
                pytest.fail(found, pytrace=False)
            raise
        except (Exception, pytest.fail.Exception):
            if found := self._check(item):  # The test has failed already, and this may be why.
                item.add_report_section(phase, "clkit sanitize", found)
            raise
        if found := self._check(item):
            pytest.fail(found, pytrace=False)
        return result

    def _check(self, item: pytest.Item) -> str:
        capture = wrapping.finish(self._file, None, _CHOICE.limit)
        self._file.unlink()
        verdict = sanitize(capture, self._suppressions, near=self._near)
        counts = {"traced": verdict.traced, "launches": verdict._launches}
        counts |= {"findings": len(verdict.findings), "suppressed": verdict._suppressed}
        self._latest = {"counts": counts, "notes": [[*verdict.sampled], [*verdict.unchecked]]}
        parts = [str(case) for case in verdict._cases.values()]
        if parts and self._html:
            folder = self._html / re.sub(r"\W+", "_", item.nodeid)[-200:]
            parts += [f"Wrote {page}." for page in verdict.save_html(folder)]
        return "\n\n".join(parts)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._checked(item, "setup"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._checked(item, "call"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._checked(item, "teardown"))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        report = yield
        report.clkit, self._latest = self._latest, {}  # xdist carries this back from its workers.
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if said := getattr(report, "clkit", None):
            self._counts.update(said["counts"])
            for first_tests, notes in zip(self._notes.values(), said["notes"], strict=True):
                for note in notes:
                    first_tests.setdefault(note, report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_run = self._counts.keys() and not hasattr(self._config, "workerinput")
        if has_run and not self._counts["traced"] and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._counts.keys():
            return
        say, counts = terminalreporter.write_line, self._counts
        terminalreporter.section("clkit sanitize")
        for title, first_tests in self._notes.items():
            most = len(first_tests) if self._config.option.verbose > 0 else _SHOWN
            lines = [f"  {test}: {note}" for note, test in first_tests.items()]
            more = [f"  … and {len(lines) - most:,} more, which -v shows."] * (len(lines) > most)
            for line in [f"{title}:", *lines[:most], *more] if lines else ():
                say(line)
        if not counts["traced"]:
            say(f"Nothing was checked, of {launches(counts['launches'])}: the run fails.", red=True)
            return
        say(
            f"{counted(counts['findings'], 'finding')}, and {counts['suppressed']:,} suppressed, "
            f"in {counts['traced']:,} of {launches(counts['launches'])}."
        )
