"""`clkit sanitize`, its suppressions, and its option for pytest."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from capturing.hosts import PROGRAMS, command, needs_linux

import clkit
from clkit.capturing import capture, sanitizer
from clkit.capturing.origins import Neighbourhood
from clkit.capturing.programs import Recipe
from clkit.capturing.suppressions import read_suppressions

HEADING = 'format = "clkit-suppressions"\nversion = 1\n'


def line_of(text, words):
    return 1 + text[: text.index(words)].count("\n")


PLANTED = line_of((PROGRAMS / "planted.c").read_text(), "// planted")


@needs_linux
def test_a_planted_bug_is_found_at_its_line_in_the_host(planted, capfd, monkeypatch):
    monkeypatch.chdir(planted.parent)
    ran = command(capfd, "sanitize", "--html", "pages", "-o", "kept", "--", "./planted")
    own, found, quoted = ran.out.splitlines()[:3]
    assert (ran.status, own) == (1, "-0.25 -0.5 2 1.75")
    assert found == f"planted.c:{PLANTED}: out-of-bounds" and "x[i + 1]" in quoted
    assert "work-item 99 reads x[100]" in ran.out and ran.out.endswith("in 1 of 1 launch.\n")
    assert "<script" in Path("pages/smooth-0.html").read_text("utf-8")

    Path("blocked/smooth-0.html").mkdir(parents=True)
    blocked = command(capfd, "sanitize", "--html", "blocked", "--capture", "kept")
    assert blocked.status == 1 and found in blocked.out and "Cannot write" in blocked.out

    # What it offers as a suppression is one.
    offered = re.search(r'format = .*?expression = "[^\n]*', ran.out, re.DOTALL)[0]
    Path("known.toml").write_text(offered + '\n[[suppress]]\nkernel = "gone"')
    ran = command(capfd, "sanitize", "--capture", "kept", "--suppressions", "known.toml")
    assert ran.status == 0 and "No findings, and 1 suppressed, in 1 of 1 launch." in ran.out
    assert "matched nothing:\n  Entry 2 of known.toml" in ran.out


@needs_linux
def test_the_exit_statuses(planted, awkward, capfd):
    def verdict(*words):
        ran = command(capfd, "sanitize", *words)
        return ran.status, ran.out.splitlines()[-1] if ran.out else ran.err

    assert verdict(planted, "safely") == (0, "No findings in 1 of 1 launch.")
    assert verdict(awkward, "failing") == (2, "No findings in 1 of 1 launch.")
    assert verdict(awkward, "nothing") == (2, "Nothing was checked: no launch was seen.")
    none_traced = 2, "Nothing was checked: none of 1 launch was traced."
    assert verdict("--kernel", "other", planted) == none_traced
    partly = "No findings in 1 of 2 launches. 1 could not be checked."
    assert verdict("-o", "kept", awkward, "refused") == (0, partly)
    assert verdict("--strict", "--capture", "kept") == (2, partly)
    assert verdict(awkward, "changing", 40) == (0, "No findings in 16 of 40 launches.")
    assert verdict("--all", awkward, "changing", 20) == (0, "No findings in 20 of 20 launches.")
    assert verdict("--suppressions", "absent", planted)[0] == 2
    assert verdict(awkward, "same", 1, "é" * 200)[0] == 0  # too long for a file's name
    Path("kept").write_bytes(Path("kept").read_bytes()[:-3])
    assert verdict("--capture", "kept") == (2, partly)


@pytest.fixture(scope="module")
def launch(device):
    queue = cl.CommandQueue(cl.Context([device.cl]))
    source = """kernel void fill(global int *y, int n, int turns) {
        int i = get_global_id(0) + get_global_size(0) * get_global_id(1);
        for (int turn = 0; turn < turns; turn++) if (i < n) y[i] = turn;
    }"""
    kernel = cl.Kernel(cl.Program(queue.context, source).build(), "fill")
    whole = cl.Buffer(queue.context, 0, 2**16)  # A sub-buffer keeps a stray write harmless.

    def launch(size, n, grid, turns=1):
        y = whole.get_sub_region(0, 4 * size)
        kernel(queue, grid, (4, 1), y, np.int32(n), np.int32(turns)).wait()

    return launch


def test_a_sample_of_work_groups_has_the_corners_and_is_told_of(launch, monkeypatch):
    monkeypatch.setattr(sanitizer, "LAUNCH_ACCESSES", 1000)
    with capture() as captured:
        launch(2047, 2048, (64, 32), turns=2)
    sampled, whole = captured.sanitize(), captured.sanitize(sample=False)
    assert [f.element for f in sampled.findings] == [f.element for f in whole.findings] == [(2047,)]
    assert "64 of the 512 work-groups of fill traced" in sampled.sampled[0] and not whole.sampled
    assert "64 of 512" in repr(sampled) and not sampled.passed


def test_a_sample_of_launches_has_the_odd_one_out(launch, monkeypatch):
    monkeypatch.setattr(sanitizer, "LAUNCHES", 4)
    with capture() as captured:
        for turns in range(1, 30):
            launch(7 if turns == 17 else 8, 8, (8, 1), turns)
    verdict = captured.sanitize()
    assert len(verdict.findings) == 1 and "In launch 16, of fill." in repr(verdict)
    assert verdict.traced == 4
    assert verdict.sampled == ("fill: 25 launches passed over, to save time.",)


@pytest.fixture(scope="module")
def faulty(launch):
    with capture() as captured:
        launch(7, 8, (8, 1))
    return captured


@pytest.mark.parametrize(
    ("entry", "passes"),
    [
        ('kernel = "f*"\nkind = "out-of-bounds"\nreason = "padded"', True),
        ('buffer = "y"\nexpression = "y[ i ]"', True),
        ('file = "*"', True),
        ('kernel = "fill"\nkind = "race"', False),
        ('pattern = "*"', False),
        ('expression = "y*"', False),
        ("line = 2", False),
    ],
)
def test_a_suppression_needs_all_its_fields_to_match(faulty, entry, passes):
    Path("known").write_text(f"{HEADING}[[suppress]]\n{entry}", "utf-8-sig", newline="\r\n")
    assert faulty.sanitize(suppressions="known").passed == passes


def test_a_suppression_hides_no_other_fault_on_its_line(device):
    queue = cl.CommandQueue(cl.Context([device.cl]))
    source = """kernel void edges(global const int *x, global int *y) {
        int i = get_global_id(0);
        y[i] = x[i - 1] + x[i + 1];
    }"""
    whole, y = cl.Buffer(queue.context, 0, 2**14), cl.Buffer(queue.context, 0, 16)
    with capture() as captured:
        edges = cl.Program(queue.context, source).build().edges
        edges(queue, (4,), (4,), whole.get_sub_region(2**13, 16), y).wait()
    Path("known").write_text(f'{HEADING}[[suppress]]\nexpression = "x[i - 1]"')
    assert [f.expression for f in captured.sanitize(suppressions="known").findings] == ["x[i + 1]"]
    assert len(clkit.trace(captured.plans[0]).findings) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('format = "clkit-suppressions"\nversion = 2', "version 2"),
        ('[[suppress]]\nkernel = "a"', "starts with format"),
        (f'{HEADING}[suppress]\nkernel = "a"', r"the line \[\[suppress\]\]"),
        (f'{HEADING}kernel = "a"', r"the line \[\[suppress\]\]"),
        (f'{HEADING}[[suppress]]\nkernal = "a"', "has `kernal`"),
        (f'{HEADING}[[suppress]]\nkind = "uninitialized"', "Use one of: out-of-bounds"),
        (f'{HEADING}[[suppress]]\nline = "3"', "a whole number"),
        (f'{HEADING}[[suppress]]\nreason = "all"', "would silence everything"),
        (f"{HEADING}[[suppress]]\nkernel = fill", "not valid TOML.*line 4"),
    ],
)
def test_a_wrong_suppressions_file_is_refused(text, message):
    Path("known").write_text(text)
    with pytest.raises(clkit.ArgumentError, match=message):
        read_suppressions("known")


KERNEL = [
    "kernel void twice(global float *y, int n)",
    "{",
    "    int i = get_global_id(0);",
    "    if (i > n) return;",
    "    y[i] = 2 * y[i];",
    "}",
]
TEXT = "".join(f"{line}\n" for line in KERNEL)
OTHER = TEXT.replace("twice", "thrice").replace("2 *", "3 *")


@pytest.mark.parametrize(
    ("name", "host", "given"),
    [
        ("k.cl", f"// Doubles.\r\n{TEXT}".replace("\n", "\r\n"), TEXT),
        ("k.cl", f"{OTHER}\n{TEXT}", f"#define PRELUDE 1\n\n{OTHER}\n{TEXT}"),
        ("host.py", f'import x\n\nsource = """{TEXT}"""\nrun(source)', TEXT),
        ("host.cpp", f'auto a = R"({OTHER})";\nauto b = R"CL(\n{TEXT})CL";', f"\n{TEXT}"),
        ("host.c", "char *s =\n" + "".join(f'  "{line}\\n" \\\n' for line in KERNEL), TEXT),
        ("host.c", 'char *s = "\\\n' + "".join(f"{line}\\n\\\n" for line in KERNEL), TEXT),
        ("host.c", "char *s = " + "".join(f'"{line}"\n' for line in KERNEL), "".join(KERNEL)),
        ("host.c", f"char *s = QUOTED(\n{TEXT});", " ".join(TEXT.split())),
    ],
    ids=["file", "joined", "python", "raw", "strings", "continued", "one line", "macro"],
)
def test_a_line_is_found_however_the_host_holds_it(name, host, given):
    Path("src").mkdir()
    Path("src", name).write_text(host, newline="")
    Path("older.cl").write_text(TEXT.replace("i > n", "i == n"))
    Path("other.cl").write_text(OTHER * (name != "k.cl"))
    source = Neighbourhood([Path()]).located(Recipe(given, {}, (), (), {}, {}), "twice")
    (line,) = (line for line in source._program({}).lines if "2 * y[i]" in line.written)
    number = line_of(host.replace("\r\r", "\n\r"), "2 * y[i]")
    assert (Path(line.file), line.number) == (Path("src", name), number)


def test_a_kernel_is_not_taken_for_one_like_it():
    Path("other.cl").write_text(OTHER)
    source = Neighbourhood([Path()]).located(Recipe(TEXT, {}, (), (), {}, {}), "twice")
    assert {line.file for line in source._program({}).lines} == {"<twice>"}


USERS_TESTS = '''
import subprocess
import numpy as np, pyopencl as cl, pytest

platform = next(p for p in cl.get_platforms() if p.name != "Oclgrind")
queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
kernel = cl.Program(queue.context, """
kernel void fill(global int *y, int n)
{
    if (get_global_id(0) <= n) y[get_global_id(0)] = 1;
}""").build().fill
y = cl.Buffer(queue.context, 0, 4096).get_sub_region(0, 16)

def test_faulty(): kernel(queue, (8,), (4,), y, np.int32(4)).wait()
def test_sound(): kernel(queue, (4,), (4,), y, np.int32(4)).wait()
def test_faulty_again(): test_faulty()
def test_wrong_anyway(): test_faulty(); assert False
def test_skipped_late(): test_faulty(); pytest.skip()
def test_another_program(): subprocess.run(["./planted"], check=True)
def test_no_opencl(): pass
'''


@needs_linux
@pytest.mark.parametrize("workers", ["0", pytest.param("1", marks=pytest.mark.thorough)])
def test_pytests_option(planted, workers):
    def tested(*words):
        words = [sys.executable, "-m", "pytest", "-p", "pytest_clkit", "-n", workers, *words]
        return subprocess.run([*words, "--clkit-sanitize"], capture_output=True, text=True)

    shutil.copytree(planted.parent, ".", dirs_exist_ok=True)
    Path("test_mine.py").write_text(USERS_TESTS)
    ran = tested()
    failed = set(re.findall(r"FAILED test_mine.py::test_(\w+)", ran.stdout))
    assert failed == {"faulty", "faulty_again", "wrong_anyway", "skipped_late", "another_program"}
    assert ran.stdout.count(f"\ntest_mine.py:{line_of(USERS_TESTS, '<= n')}: out-of-bounds") == 4
    assert f"planted.c:{PLANTED}: out-of-bounds" in ran.stdout
    assert "5 findings, and 0 suppressed, in 6 of 6 launches." in ran.stdout

    if workers != "0":
        Path("known").write_text(f'{HEADING}[[suppress]]\nfile = "test_mine.py"')
        assert tested("-k", "faulty", "--clkit-suppressions=known").returncode == 0
        ran = tested("-k", "no_opencl")
        assert ran.returncode == 1 and "Nothing was checked" in ran.stdout


def test_findings_name_the_kernels_file_and_its_header(device):
    Path("cl/include").mkdir(parents=True)
    Path("cl/include/get.h").write_text("\nint get(local int *tile) { return tile[1]; }\n")
    Path("cl/kernel.cl").write_text(
        '#include "get.h"\n\nkernel void share(global int *y)\n{\n    local int tile[2];\n'
        "    tile[get_local_id(0)] = 1;\n    y[0] = get(tile) + get_local_id(0);\n}\n"
    )
    queue = cl.CommandQueue(cl.Context([device.cl]))
    text = f"#define PRELUDE\n\n{Path('cl/kernel.cl').read_text()}"
    program = cl.Program(queue.context, text).build(["-I", str(Path("cl/include").resolve())])
    with capture() as captured:
        program.share(queue, (2,), (2,), y := cl.Buffer(queue.context, 0, 4)).wait()
    y.release()
    verdict = captured.sanitize()
    places = {(Path(f.file).as_posix(), f.line, f.other_line) for f in verdict.findings}
    assert places == {("cl/include/get.h", 2, 6), ("cl/kernel.cl", 7, 7)}
    assert "on line 6 of " in repr(verdict) and len(verdict.save_html("pages")) == 1
