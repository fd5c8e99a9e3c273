"""The viewer's scenes, as data. tests/browser has what the browser makes of them."""

import json
import re
import zlib
from base64 import b64decode

import numpy as np
import pytest

import clkit
from clkit import ops
from clkit.viz.viewer import flows, recordings, traces

COPY = clkit.Kernel(
    "kernel void copy(global const float *x, global float *y)\n"
    "{ y[get_global_id(0)] = x[get_global_id(0)]; }"
)


def scene_of(shown):
    """Read back from the HTML that a notebook is given."""
    packed = zlib.decompress(b64decode(re.search('data-scene="(.*?)"', shown._repr_html_())[1]))
    text, blob = packed.split(b"\n", 1)

    def revive(found):
        if "$" not in found:
            return found
        dtype, start, end, is_summed = found["$"]
        array = np.frombuffer(blob[start:end], dtype)
        return array.cumsum(dtype=np.int64) if is_summed else array

    return json.loads(text, object_hook=revive)


def copying(count, group=8):
    x = np.arange(count, dtype=np.float32)
    return COPY.plan(x, np.zeros_like(x), global_size=count, local_size=group)


def accesses_of(launch):
    table = launch["accesses"]
    rows = (np.repeat(table[name], table["count"]) for name in ("line", "size", "write"))
    columns = zip(table["item"], table["offset"], *rows, strict=True)
    return sorted((i, o, launch["rows"][line]["number"], s, w) for i, o, line, s, w in columns)


@pytest.mark.parametrize(
    ("op", "variant"),
    [(ops.matmul, "local_tiles")] + [(op, name) for op in ops.ALL for name in op.variants],
    ids=lambda value: getattr(value, "name", value),
)
@pytest.mark.quick(1)
def test_a_scene_holds_the_traces_accesses(op, variant):
    trace = clkit.trace(op.plan(**op.example(), variant=variant), launch=-1, groups=[0])
    (launch,) = scene_of(trace)["launches"]
    want = trace.accesses[["item", "offset", "line", "size", "write"]].tolist()
    assert accesses_of(launch) == sorted(want)
    assert (launch["recordings"][0]["line"][:-1] >= 0).all()  # Each statement's line is shown.


def test_past_its_limits_it_shows_a_part_and_says_so(monkeypatch):
    monkeypatch.setattr(traces, "MAX_ACCESSES", 64)
    monkeypatch.setattr(traces, "MAX_CELLS", 200)
    scene = scene_of(clkit.trace(copying(800)).view(700))
    (launch,) = scene["launches"]
    assert "4 of the 100 traced work-groups" in scene["notes"][0] and not launch["isWhole"]
    assert list(launch["groups"]) == [84, 85, 86, 87] and launch["recordings"][0]["group"] == 87
    assert [one["grids"]["tensor"]["part"] for one in scene["tensors"]] == ["only [672:704]"] * 2
    assert all(list(one["numbers"]) in (list(range(672, 704)), [0] * 32) for one in scene["values"])

    scene = scene_of(clkit.trace(ops.matmul.plan(**ops.matmul.example(), variant="naive")))
    assert "the first" in scene["notes"][-1] and scene["launches"][0]["flow"] is None


def test_long_runs_are_cut_and_a_stepper_keeps_its_position(monkeypatch):
    monkeypatch.setattr(flows, "MAX_STATEMENTS", 10)
    monkeypatch.setattr(recordings, "MAX_STEPS", 10)
    plan = ops.matmul.plan(**ops.matmul.example(rows=2, columns=2, depth=20), variant="naive")
    (launch,) = scene_of(clkit.trace(plan))["launches"]
    assert launch["flow"] is None and launch["recordings"][0]["ending"] == ""

    stepper = clkit.debug(plan).step(50)
    (launch,) = (scene := scene_of(stepper))["launches"]
    (recording,) = launch["recordings"]
    row = recording["line"][scene["start"]["position"] - recording["first"]]
    assert recording["first"] == 45 and launch["rows"][row]["number"] == stepper.line


def test_values_of_every_kind_are_exact():
    source = """typedef struct { int a; float b; } pair;
    kernel void k(global long *big, global pair *p, global half *h, global float *none,
                  local float4 *wide) {
        float unset[2]; pair own = p[0]; global long *at = big + 1;
        wide[1] = (float4)(1, 2, 3, 4); *at = big[0] + 1; p[1] = own;
    }"""
    pairs = np.array([(1, 2.5), (0, 0)], [("a", "i4"), ("b", "f4")])
    arrays = np.array([2**62 + 1, 0]), pairs, np.float16([0.1]), np.zeros(0, "f4")
    plan = clkit.Kernel(source).plan(*arrays, clkit.Local("f4", 8), global_size=1, local_size=1)
    scene = scene_of(clkit.trace(plan))
    texts = [text for one in scene["values"] for text in one["texts"] or ()]
    assert str(2**62 + 2) in texts and "(1, 2.5)" in texts
    assert any(list(one["numbers"]) == [np.float16(0.1)] for one in scene["values"])
    tracks = {
        one.get("name"): one["values"] for one in scene["launches"][0]["recordings"][0]["tracks"]
    }
    assert tracks["at"]["texts"] == ["big + 1"] and tracks["own"]["texts"] == ["(1, 2.5)"]


def test_an_endless_loop_can_be_stepped():
    source = "kernel void k(global float *y) { float v = 3; while (v != 1) v *= 0.5f; *y = v; }"
    plan = clkit.Kernel(source).plan(np.zeros(1, "f4"), global_size=1, local_size=1)
    (recording,) = scene_of(clkit.debug(plan).step(3))["launches"][0]["recordings"]
    assert "never ends" in recording["ending"]


def test_only_the_kernel_and_its_helpers_are_listed():
    source = """#define GAIN 2
float used(float x) { return GAIN * x; }
// About the other one.
float unused(float x) { return x; }
kernel void other(global float *y) { *y = unused(1); }
kernel void ours(global float *y) { *y = used(1); }"""
    kernel = clkit.Kernel(source, "ours")
    trace = clkit.trace(kernel.plan(np.zeros(1, "f4"), global_size=1, local_size=1))
    assert [row["number"] for row in scene_of(trace)["launches"][0]["rows"][1:]] == [1, 2, 6]
    assert "other" not in trace.html() and "used" in trace.html()


def test_a_still_stands_in_and_is_all_that_a_stored_lesson_has(monkeypatch):
    trace = clkit.trace(copying(8))
    live = trace._repr_html_()
    assert live.count("<script") == live.count("</script") == 1 and "<!--" not in live
    assert not re.search("https?://", live)
    monkeypatch.setenv("CLKIT_STATIC", "1")
    assert (still := trace._repr_html_()).startswith("<img") and still in live


def test_an_empty_launch_still_shows():
    trace = clkit.trace(ops.matmul.plan(np.zeros((0, 3), "f4"), np.zeros((3, 2), "f4")))
    assert "no findings" in trace._repr_html_() and "<script" not in trace._repr_html_()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"element": 8}, "8"),
        ({"element": 0, "item": 0}, "one thing"),
        ({"element": 0, "buffer": "z"}, "z"),
        ({"group": 1}, "not in the grid"),
        ({"line": 1}, "These lines have some"),
        ({"color_by": "size"}, "color_by"),
    ],
)
def test_what_is_not_there_is_refused(given, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        clkit.trace(copying(8)).view(**given)


def test_saving_names_the_cause_when_it_cannot(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(clkit.ArgumentError, match="Cannot write"):
        clkit.trace(copying(8)).save_html(tmp_path / "file" / "trace.html")
