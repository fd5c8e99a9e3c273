"""`clkit capture`, on a C host that does awkward things."""

import ctypes.util
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from capturing.hosts import assert_replays, command, needs_linux, numbers

import clkit
from clkit.capturing import Capture, wrapping
from clkit.capturing.captures import CUT_SHORT
from clkit.capturing.choices import Choice
from clkit.capturing.programs import recipe
from clkit.capturing.records import Part
from clkit.runtime.devices.drivers import WHEEL_DRIVERS
from clkit.runtime.plan import Window

pytestmark = needs_linux
FILE = Path("launches.capture")


@pytest.fixture
def captured(awkward, capfd):
    def capture(*words, options=(), status=0):
        ran = command(capfd, "capture", *options, "--", awkward, *words)
        assert ran.status == status, ran
        return Capture.load(FILE), ran

    return capture


@pytest.mark.quick(4)
@pytest.mark.parametrize(
    ("case", "count"),
    [
        ("arguments", 2),
        ("sub_buffers", 3),
        ("hidden", 2),
        ("cached", 1),
        ("linked", 1),
        ("cleared", 2),
        ("quoted", 1),
    ],
)
def test_a_replay_gives_the_programs_own_results(captured, case, count):
    capture, ran = captured(case)
    assert len(capture.plans) == count and capture.notes == ()
    assert_replays(capture.launches)
    assert (capture.plans[-1].run()["y"] == numbers(ran.out)).all()


@pytest.mark.parametrize(
    ("platform", "digit"),
    [("OpenCL 3.0 CUDA 13.0.100", "7"), ("OpenCL 3.0 PoCL 5.0 Linux, CUDA , SLEEF", "'7'")],
)
def test_single_quotes_mean_what_they_did_to_the_programs_driver(platform, digit):
    options = r"""-DDIGIT='7' -DSUM="1 + 2" -DKEPT="'7'" -I C:\o'neil"""
    part = Part(source="", options=options, folder=".", headers={})
    built = recipe([part], {}, platform)
    assert built.defines == {"DIGIT": digit, "SUM": "1 + 2", "KEPT": "'7'"}
    assert built.folders[0] == Path(r"C:\o'neil")


def test_every_kind_of_argument(captured):
    capture, ran = captured("arguments")
    assert numbers(ran.out)[:4].tolist() == [-1, -2, -3, -5]
    task, shifted = (plan.launches[0] for plan in capture.plans)
    y, absent, tile, scale, shift, big = task.arguments
    assert (y, absent, tile, big) == ("y", None, clkit.Local("float32", 3), 10 << 40)
    assert scale.item() == (-1, 0.5) and shift.tolist() == [2, 4, 6, 0]
    assert (task.global_size, task.local_size, shifted.global_offset) == ((1,), (1,), (5,))
    assert shifted.arguments[:2] == ("x", "x") and capture.plans[1].buffer("y").role == "inout"


def test_sub_buffers_are_one_buffer_only_where_they_overlap(captured):
    apart, within, _ = captured("sub_buffers")[0].plans
    assert [buffer.nbytes for buffer in apart.buffers] == [32, 64]
    assert within.launches[0].arguments[:2] == ("x", Window("x", 4096, 32))


@pytest.mark.parametrize("case", ["gated", "callback"])
def test_a_launch_that_must_not_be_waited_for(captured, case):
    capture, ran = captured(case)
    first, second = capture.plans
    assert (first.run()["y"] == second.buffer("x").contents).all()
    assert (second.run()["y"] == numbers(ran.out)).all() and capture.notes == ()


def test_the_size_of_sub_groups_is_the_devices(captured):
    capture, ran = captured("lanes")
    assert (capture.plans[0].launches[0].sub_group_size or 0) == numbers(ran.out)[0]


def test_a_launch_that_the_program_cancels(captured):
    capture, _ = captured("cancelled")
    assert not capture.launches and "add: 1 launch left out" in capture.notes[0]


def test_threads_and_processes_share_one_file(awkward, capfd):
    ran = command(capfd, "capture", "sh", "-c", '"$0" threads & "$0" threads; wait', awkward)
    launches = Capture.load(FILE).launches
    assert ran.status == 0 and len(launches) == 200
    assert all((one.results["y"] == one.plan.buffer("x").contents + 1).all() for one in launches)


def test_the_program_keeps_its_input_output_and_status(awkward):
    script = 'cat; echo "$1" >&2; exec "$0" failing'
    words = [sys.executable, "-m", "clkit", "capture", "--", "sh", "-c", script, awkward, "--count"]
    ran = subprocess.run(words, input=b"typed\n", capture_output=True)
    assert (ran.returncode, ran.stdout) == (7, b"typed\n-3 4 0 7 3 -1 6 2\n")
    own, *ours = ran.stderr.decode().splitlines()
    assert own == "--count" and all(line.startswith("clkit: ") for line in ours)


def test_a_launch_with_no_source_is_reported(captured):
    captured("cached")
    capture, ran = captured("cached")
    assert "add: no plan for 1 launch. Its program has no source" in ran.err
    assert "no source" in capture.launches[0].problem and "no source" in repr(capture)
    with pytest.warns(UserWarning, match="no source"):
        assert capture.plans == []
    with pytest.raises(clkit.Unsupported, match=r"Launch 0 \(add\) has no plan"):
        _ = capture.launches[0].plan


def test_the_capture_holds_the_headers(captured):
    Path("headers/inner").mkdir(parents=True)
    Path("headers/inner/more.h").write_text('#include "same.h"\n')
    Path("headers/inner/same.h").write_text("#define MORE 7\n")
    Path("headers/same.h").write_text("#define REST 3\n")
    Path("headers/outer.h").write_text(
        '#define NAME "inner/more.h"\n#include NAME\n#include "same.h"\n'
        "kernel void add(global float *x, global float *y, float more)\n"
        "{ y[get_global_id(0)] = MORE + REST; }\n"
    )
    captured("included")
    shutil.rmtree("headers")
    again = Capture.load(Capture.load(FILE).save("again"))
    assert (again.plans[0].run("interpreter")["y"] == 10).all()


def test_a_header_that_changed_is_not_taken_for_the_one_that_was_built(captured):
    first, second = captured("tuned")[0].launches
    assert "written again after the build" in first.problem
    assert_replays([second], "interpreter")


def test_a_launch_that_the_driver_refuses(captured):
    capture, ran = captured("refused")
    assert ran.out.startswith("-54\n")
    problems = [launch.problem for launch in capture.launches]
    assert problems == [None, "The driver refused it: INVALID_WORK_GROUP_SIZE."]


def test_the_launch_that_crashes_is_kept(captured, device):
    if device.kind != "cpu":
        pytest.skip("only on a CPU does a wild write end the program")
    capture, ran = captured("crash", status=128 + 11)
    assert "The program ended during launch 1, of wild." in ran.err
    assert [finding.kind for finding in capture.sanitize().findings] == ["out-of-bounds"]


def test_choosing_by_name_and_count(captured):
    capture, _ = captured("arguments", options=["--kernel", "mix*", "--kernel", "other"])
    assert [launch.kernel for launch in capture.launches] == ["mix_of"]
    assert capture.notes == ("add: 1 launch left out, as not among the kernels asked for.",)
    capture, ran = captured("changing", 50, options=["--count", 3])
    assert len(capture.plans) == 3 and "add: 47 launches left out" in ran.err


def test_repeats_and_equal_buffers_are_stored_once(captured):
    capture, _ = captured("same", 500)
    assert len(capture.plans) == 500 and len(set(capture.plans)) == 2
    # The program, the launch, x, and y before and after.
    assert FILE.read_bytes().count(b'{"data":') == 5
    assert FILE.stat().st_size < 500 * 300


def test_the_limit_holds_and_what_it_cost_is_counted(awkward):
    capture, _ = wrapping.run([awkward, "changing", "900"], FILE, Choice(limit=2**15, results=True))
    kept = len(capture.launches)
    assert FILE.stat().st_size <= 2**15 and kept > 50
    assert Capture.load(FILE).notes == (
        f"add: {900 - kept} launches left out, to keep the capture within its size limit.",
    )


def test_a_file_cut_or_damaged_anywhere_opens_and_says_so(captured):
    whole = [plan.buffer("x").contents for plan in captured("changing", 4)[0].plans]
    data, counts = FILE.read_bytes(), []
    start = data.index(b"\n") + 1
    for end in range(start, len(data), 7):
        FILE.write_bytes(data[:end])
        capture = Capture.load(FILE)
        assert CUT_SHORT in capture.notes
        counts.append(len(capture.launches))
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3, 4}

    place = data.index(whole[2].tobytes())
    FILE.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
    with pytest.warns(UserWarning, match="cut short or damaged"):
        kept = [plan.buffer("x").contents for plan in Capture.load(FILE).plans]
    assert np.array_equal(kept, whole[:2])

    for damaged in (
        re.sub(rb'"contents":\["\w+', b'"contents":["', data),
        data + b"[" * 9999 + b"\n",
    ):
        FILE.write_bytes(damaged)
        assert Capture.load(FILE).notes == (CUT_SHORT,)


def test_another_format_or_version_is_refused():
    FILE.write_text(json.dumps({"format": "clkit-capture", "version": 2}) + "\n")
    with pytest.raises(clkit.ArgumentError, match="version 2 of the clkit-capture format"):
        Capture.load(FILE)
    for data in b"", b"\x80\x04pickle", b"[1]\n":
        FILE.write_bytes(data)
        with pytest.raises(clkit.ArgumentError, match="is not a clkit-capture file"):
            Capture.load(FILE)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give the program's command line"),
        (["--", "no-such-program"], "there is no such program"),
        (["--count", "0", "true"], "count is 0"),
        (["--limit", "0", "true"], "--limit is 0"),
        (["-o", ".", "true"], "not a plain file"),
    ],
)
def test_a_wrong_command_loses_nothing(capfd, words, message):
    FILE.write_text("earlier")
    ran = command(capfd, "capture", *words)
    assert ran.status == 1 and message in ran.err and FILE.read_text() == "earlier"


def test_without_a_compiler_it_says_what_is_missing(capfd, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-cc")
    assert "needs a C compiler" in command(capfd, "capture", "true").err
    monkeypatch.setenv("CC", "cc -nostdinc")
    assert "the C library's headers" in command(capfd, "capture", "true").err
    assert not list(tmp_path.glob("clkit/layer*"))


def test_a_program_that_has_its_own_opencl_sees_the_same_platforms(capfd):
    code = "import pyopencl as cl; print(sorted(p.name for p in cl.get_platforms()))"
    alone = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert command(capfd, "capture", sys.executable, "-c", code).out == alone != ""


@pytest.mark.skipif(not ctypes.util.find_library("OpenCL"), reason="the system has no loader")
def test_a_system_with_a_device_is_lent_none(captured, monkeypatch, tmp_path):
    driver = WHEEL_DRIVERS / (WHEEL_DRIVERS / "pocl.icd").read_text().strip()
    (tmp_path / "own.icd").write_text(str(driver))
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    capture, ran = captured("hidden")
    assert "lent" not in ran.err and len(capture.launches) == 2


@pytest.mark.thorough
def test_a_launch_that_cannot_be_written_is_not_lost_in_silence(awkward, capfd):
    ran = command(capfd, "sanitize", "--", awkward, "starved")
    assert ran.status == 2 and CUT_SHORT in ran.out + ran.err
