"""Workers leave nothing behind, and caches survive sharing and damage."""

import gc
import os
import sys
from functools import cache
from pathlib import Path

import psutil
import pytest
from runtime.kernels import FAR, assert_a_kernel_runs, finish, floats, kernel, start

import clkit
from clkit.runtime.devices import caches
from clkit.runtime.worker.parent import Worker


def test_killing_the_parent_ends_its_workers_even_in_an_endless_loop():
    code = """
import threading
loaded = kernel("spin").plan(floats(0, 0), global_size=1, timeout=None).load()
loaded.run()
assert_a_kernel_runs()
loaded.write("y", floats(1, 0))
threading.Timer(0.5, print, ["spinning"], {"flush": True}).start()
loaded.run()
"""
    with start(code) as parent:
        try:
            assert parent.stdout.readline() == "spinning\n"
            workers = psutil.Process(parent.pid).children(recursive=True)
        finally:
            parent.kill()
    assert len(workers) == 2
    for _ in range(300):
        workers = [w for w in psutil.wait_procs(workers, 0.1)[1] if not is_zombie(w)]
    for worker in workers:
        worker.kill()
    assert not workers


def is_zombie(process):
    """In a container, nothing may be there to collect an orphan."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_loaded_plan_that_is_dropped_takes_its_worker_along():
    loaded = kernel("add").plan(floats(1, 2, 3, 4), 1, global_size=4).load()
    process = loaded._runner._process
    del loaded
    gc.collect()
    assert process.poll() is not None


def test_a_worker_that_answers_nonsense_is_stopped(device, monkeypatch):
    monkeypatch.setattr(
        "clkit.runtime.worker.parent._START",
        "print('Hello', flush=True); import time; time.sleep(600)",
    )
    with pytest.raises(clkit.DeviceError, match="crashed in reset"):
        Worker(device).reset()


@pytest.mark.slow
def test_two_processes_share_the_caches_and_damaged_files_are_rebuilt(tmp_path, device):
    pocl = tmp_path / "pocl"
    where = {"XDG_CACHE_HOME": str(tmp_path), "POCL_CACHE_DIR": str(pocl)}
    code = """
assert_a_kernel_runs()
assert clkit.ops.matmul([[2]], [[3]], variant="naive") == 6
"""
    for process in [start(code, **where), start(code, **where)]:
        finish(process)
    files = [path for end in ("bc", "so", "sqlite") for path in tmp_path.rglob(f"*.{end}")]
    assert not any(path.name == "probe.so" for path in files)
    if device._is_pocl:
        assert sorted(path.suffix for path in files) == [".bc", ".bc", ".so", ".so", ".sqlite"]

    sizes = {path: path.stat().st_size for path in files}
    for path, size in sizes.items():
        os.truncate(path, size // 2)
    finish(start(code, **where))
    assert all(path.stat().st_size > size // 2 for path, size in sizes.items())


@pytest.mark.quick(1)
@pytest.mark.parametrize(
    "use",
    [
        "clkit.measure(clkit.ops.matmul.plan(one, one, variant='naive'))",
        "import pyopencl as cl, pyopencl.array as device_array\n"
        "queue = cl.CommandQueue(cl.Context([clkit.current_device().cl]))\n"
        "clkit.ops.matmul(device_array.to_device(queue, one), one, variant='naive')",
    ],
    ids=["measure", "pyopencl arrays"],
)
def test_a_truncated_library_cannot_bring_this_process_down(tmp_path, use):
    code = f"one = floats([1])\n{use}"
    finish(start(code, POCL_CACHE_DIR=tmp_path))
    for path in tmp_path.rglob("*.so"):
        os.truncate(path, path.stat().st_size // 2)
    finish(start(code, POCL_CACHE_DIR=tmp_path))


def test_only_damaged_files_are_removed(tmp_path, monkeypatch, device):
    if not device._is_pocl or sys.platform != "linux":
        pytest.skip("It needs files that PoCL has cached on Linux")
    assert_a_kernel_runs()
    samples = [next(caches.pocl_cache().glob(p)) for p in ("??/*/program.bc", "??/*/*/*/*.so")]
    whole = []
    for sample in samples:
        data = sample.read_bytes()
        for number, contents in enumerate([data, b"", data[:40], data[:-4], bytes(len(data))]):
            path = (
                tmp_path
                / "AA"
                / str(number)
                / Path(*sample.relative_to(caches.pocl_cache()).parts[2:])
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
            whole += [path] * (contents == data)
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(caches, "damaged_files", cache(caches.damaged_files.__wrapped__))
    caches.repair()
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(whole)


@pytest.mark.slow
def test_a_thousand_runs_with_a_hundred_failures_leak_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    megabyte = floats(1).repeat(2**18)
    failures = [
        lambda: kernel("poke")(megabyte, floats(1), FAR, global_size=1),
        lambda: kernel("poke")(megabyte, floats(1), 1, global_size=1),
        lambda: kernel("spin")(megabyte, global_size=1, timeout=0.05),
    ]

    def runs(count, failing=True):
        for number in range(count):
            if failing and number % 10 == 0:
                with pytest.raises((clkit.KernelCrash, clkit.KernelTimeout)):
                    failures[number % 3]()
            else:
                kernel("add")(megabyte.copy(), 1, global_size=4)
        gc.collect()
        me = psutil.Process()
        family = [me, *me.children(recursive=True)]
        counts = len(family), me.num_fds(), me.num_threads(), len(list(tmp_path.iterdir()))
        return counts, sum(process.memory_info().rss for process in family)

    counts, memory = runs(30)
    for later_counts, later_memory in (runs(1000), runs(1000, failing=False)):
        assert all(now <= before for now, before in zip(later_counts, counts, strict=True))
        assert later_memory < memory + 50 * 2**20
