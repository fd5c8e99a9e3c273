"""The threads that keep cores awake between launches."""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from clkit import ops
from clkit.runtime import executor
from clkit.runtime.devices import wakefulness

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has an idle priority.")


@pytest.fixture(autouse=True)
def allowed(monkeypatch):
    monkeypatch.delenv("CLKIT_SPIN", raising=False)
    monkeypatch.setattr(wakefulness, "_QUOTAS", ())
    monkeypatch.setattr(wakefulness, "_MOST_CORES", os.cpu_count())
    wait_for_watchers()


def wait_for_watchers():
    for thread in threading.enumerate():
        if thread.name == "clkit-awake":
            thread.join(60)
            assert not thread.is_alive()


def cores_of_idle_threads():
    found = []
    for thread in (int(task.name) for task in Path("/proc/self/task").iterdir()):
        with suppress(ProcessLookupError):
            if os.sched_getscheduler(thread) == os.SCHED_IDLE:
                found += os.sched_getaffinity(thread)
    return sorted(found)


def assert_comes_true(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_each_core_has_an_idle_thread_until_the_runs_end(monkeypatch):
    monkeypatch.setattr(wakefulness, "_MOST_SECONDS", 1000)
    awake = wakefulness.Wakefulness()
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), awake:
            assert_comes_true(lambda: cores_of_idle_threads() == sorted(os.sched_getaffinity(0)))
            raise KeyboardInterrupt
        wait_for_watchers()
        assert_comes_true(lambda: not cores_of_idle_threads())


def test_spinning_stops_though_an_interrupt_hides_the_end_of_a_run(monkeypatch):
    monkeypatch.setattr(wakefulness, "_MOST_SECONDS", 0.05)
    wakefulness.Wakefulness().__enter__()
    wait_for_watchers()
    assert_comes_true(lambda: not cores_of_idle_threads())


def test_a_run_goes_on_where_no_thread_may_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with wakefulness.Wakefulness():
        assert not cores_of_idle_threads()


def test_nothing_spins_without_the_idle_priority(monkeypatch):
    monkeypatch.setattr(os, "SCHED_IDLE", 99)
    awake = wakefulness.Wakefulness()
    with awake:
        wait_for_watchers()
    assert not awake._allowed


@pytest.mark.parametrize(
    ("quota", "spins"),
    [("max 100000\n", True), ("-1\n", True), ("200000 100000\n", False), ("50000\n", False)],
)
def test_a_containers_allowance_is_not_spent_on_spinning(monkeypatch, tmp_path, quota, spins):
    (tmp_path / "quota").write_text(quota)
    monkeypatch.setattr(wakefulness, "_QUOTAS", (tmp_path / "absent", tmp_path / "quota"))
    assert wakefulness.Wakefulness()._allowed == spins


def test_nothing_spins_on_many_cores(monkeypatch):
    monkeypatch.setattr(wakefulness, "_MOST_CORES", len(os.sched_getaffinity(0)) - 1)
    assert not wakefulness.Wakefulness()._allowed


def test_it_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("CLKIT_SPIN", "0")
    assert not wakefulness.Wakefulness()._allowed


def test_a_users_call_keeps_cores_awake_as_the_benchmarks_runs_do(monkeypatch, device):
    awake = wakefulness.Wakefulness()
    monkeypatch.setattr(executor, "awake", awake)
    ops.matmul(**ops.matmul.example(), variant="naive")
    assert bool(awake._deadline) == (device.kind == "cpu")
