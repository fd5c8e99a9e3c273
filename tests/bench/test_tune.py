"""Tuning. Where the winner matters, the times are made up."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import clkit
from clkit import Measurement, ops
from clkit.measuring import tune as tuning
from clkit.measuring.spaces import points_of
from clkit.runtime import tuning_store
from clkit.viz import style

X = np.arange(64, dtype=np.float32)
SOURCE = """
kernel void twice(volatile global const float *x, global float *y) {
    const int i = get_global_id(0);
    if (MODE == 2) y[i - 1] = 0.0f;
    while (MODE == 3 && x[0] == 0.0f) {}
    y[i] = MODE == 1 ? x[i] : 2.0f * x[i];
}"""
SMALL = ops.matmul.example(rows=9, columns=5, depth=7)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLKIT_TUNING_DIR", str(tmp_path / "tuning"))
    return tmp_path / "tuning"


@pytest.fixture(scope="module")
def twice():
    return clkit.Kernel(SOURCE, defines={"MODE": 0})


def tune_twice(kernel, x=X, **settings):
    call = {"space": {"MODE": [0]}, "global_size": x.size, "local_size": 8, "want": {"y": 2 * x}}
    return clkit.tune(kernel, x, 0 * x, **call | {"seconds": 0} | settings)


@pytest.fixture
def tune_tiles(monkeypatch):
    """Tunes matmul's tile. Each tile's times come from a list, whose last entry repeats."""

    def run(times, **settings):
        def measure(plan, **_):
            coming = times[plan.launches[0].defines["TILE"]]
            seconds = coming.pop(0) if len(coming) > 1 else coming[0]
            return Measurement("", "", (0.95 * seconds, seconds, 1.05 * seconds))

        monkeypatch.setattr(tuning, "measure", measure)
        return clkit.tune(ops.matmul, **SMALL, variant="local_tiles", **settings)

    return run


def tile_of(arguments=SMALL, **options):
    plan = ops.matmul.plan(**arguments, variant="local_tiles", **options)
    return plan.launches[0].defines["TILE"]


def test_the_search_survives_every_kind_of_bad_candidate(twice):
    result = tune_twice(twice, space={"MODE": [3, 2, 1, "<b>$", 0]}, timeout=1)
    statuses = ["timed out", "crashed", "wrong", "did not build", "timed"]
    assert [candidate.status for candidate in result] == statuses
    assert result.best == {"MODE": 0}
    assert (result.plan.run()["y"] == 2 * X).all()
    assert "<b>" not in result._repr_html_()

    figure = result.plot()
    assert [text.get_text().replace("\n", " ") for text in figure.axes[0].texts][:4] == statuses[:4]
    assert style.png(figure)


def test_sizes_may_be_options_or_functions_of_them(twice):
    space = {"local_size": np.array([7, 8]), "share": [1, 2]}
    result = tune_twice(twice, space=space, global_size=lambda share: X.size // share)
    assert [candidate.status for candidate in result] == ["refused", "refused", "timed", "wrong"]
    assert result.best == {"local_size": 8, "share": 1}


def test_a_function_makes_the_plans(twice):
    def make(x, group):
        return twice.plan(x, 0 * x, global_size=x.size, local_size=group), {"y": 2 * x}

    assert clkit.tune(make, X, space={"group": [7, 8]}, seconds=0).best == {"group": 8}


def test_a_kernel_s_winner_is_reused_only_for_the_same_text_and_shapes(twice):
    assert not tune_twice(twice, reuse=True).recalled
    again = tune_twice(twice, X + 1, reuse=True)
    assert again.recalled and again.best == {"MODE": 0} and again.measurement.relative_error == 0
    assert not tune_twice(twice, X[:32], reuse=True).recalled
    assert not tune_twice(clkit.Kernel(SOURCE + "\n;", defines={"MODE": 0}), reuse=True).recalled


def test_nothing_is_remembered_if_nothing_works(twice, folder):
    with pytest.raises(clkit.Error, match=r"None of the 1 candidates.*MODE=1.*wrong"):
        tune_twice(twice, space={"MODE": [1]})
    assert not folder.exists()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"want": None}, "needs want="),
        ({"want": {}}, "needs want="),
        ({"want": 2 * X}, "needs want="),
        ({"want": {"z": X}}, "no buffer 'z'"),
        ({"space": None}, "give a dict"),
        ({"space": {"MODE": []}}, "no value for MODE"),
        ({"space": {"MOOD": [1]}}, "'MOOD'"),
        ({"space": {"MODE": [object()]}}, "cannot be remembered"),
        ({"space": {"MODE": range(1000), "local_size": range(1000)}}, "1,000,000 points"),
        ({"where": lambda MODE: False}, "rejects every point"),
        ({"where": lambda TILE: True}, "takes 'TILE'"),
        ({"limit": 0}, "limit is 0"),
        ({"timeout": -1}, "timeout is -1"),
    ],
)
def test_a_mistaken_call_is_refused_before_any_search(twice, mistake, message, monkeypatch):
    monkeypatch.setattr(tuning, "measure", None)
    with pytest.raises(clkit.ArgumentError, match=message):
        tune_twice(twice, **mistake)


def test_an_operation_without_options_names_a_variant_that_has_some():
    with pytest.raises(clkit.ArgumentError, match="local_tiles"):
        clkit.tune(ops.matmul, **SMALL, variant="naive")


def test_where_and_limit_narrow_the_space():
    space = {"a": (1, 2, 3, 4), "b": (1, 2, 3)}
    allowed = points_of(space, lambda a, b: a * b <= 3, None)
    assert [tuple(point.values()) for point in allowed] == [(1, 1), (1, 2), (1, 3), (2, 1), (3, 1)]
    few = points_of(space, lambda **point: point["a"] * point["b"] <= 3, 3)
    assert len(few) == 3 and all(point in allowed for point in few)


def test_an_operation_s_candidates_are_checked_for_real():
    result = clkit.tune(ops.matmul, **SMALL, variant="local_tiles", space={"tile": [16, 7]})
    assert [candidate.status for candidate in result] == ["timed", "refused"]
    assert result.measurement.relative_error < 1e-6


def test_a_candidate_is_held_to_the_default_s_tolerance(monkeypatch):
    tolerances = []

    def measure(plan, **_):
        tolerances.append(plan._expected().rtol)
        return Measurement("", "", (1.0,))

    monkeypatch.setattr(tuning, "measure", measure)
    layer = ops.conv2d.example() | {"variant": "winograd"}
    clkit.tune(ops.conv2d, **layer, space={"intermediate": ["float16"]})
    strict = ops.conv2d.plan(**layer)._expected().rtol
    assert set(tolerances) == {strict}
    assert strict < ops.conv2d.plan(**layer, intermediate="float16")._expected().rtol


def test_later_calls_use_the_winner_for_the_same_shapes_and_device(tune_tiles, device):
    result = tune_tiles({16: [3], 8: [1], 4: [2]})
    assert result.best == {"tile": 8} and result.default.seconds == 3
    assert tile_of() == tile_of(ops.matmul.example(1, rows=9, columns=5, depth=7)) == 8
    assert "tile=8" in ops.matmul.plan(**SMALL, variant="local_tiles").notes[-1]

    assert tile_of(tile=4) == 4
    assert tile_of(ops.matmul.example(rows=10, columns=5, depth=7)) == 16
    assert tile_of(ops.matmul.example(dtype="float16", rows=9, columns=5, depth=7)) == 16
    assert tile_of(device=replace(device, name="another")) == 16
    with tuning_store.ignored():
        assert tile_of() == 16
    result.forget()
    assert tile_of() == 16


def test_the_key_is_the_same_however_a_call_is_spelled():
    def key(*arguments, **keywords):
        x, w = np.ones((1, 2, 4, 4), np.float32), np.ones((3, 2, 3, 3), np.float32)
        return ops.conv2d._tuning_key(ops.conv2d._problem(x, w, *arguments, **keywords), "tuned")

    assert key(None, 1, 1) == key(padding=(1, 1)) == key(padding="same")
    assert key(stride=2) != key(stride=3)  # although the outputs have one shape


def test_one_lucky_time_does_not_win(tune_tiles):
    assert tune_tiles({16: [9], 8: [1, 5], 4: [2]}).best == {"tile": 4}


def test_the_winner_reports_a_time_that_had_no_part_in_the_choice(tune_tiles):
    result = tune_tiles({16: [9], 8: [1, 1.5, 3], 4: [2]})
    assert (result.best, result.measurement.seconds) == ({"tile": 8}, 3)


def test_the_default_stays_unless_it_is_clearly_beaten(tune_tiles):
    tune_tiles({16: [3], 8: [1], 4: [2]})
    assert tune_tiles({16: [1.02], 8: [1], 4: [2]}).best == {}
    assert tile_of() == 16


def test_remember_false_writes_nothing(tune_tiles, folder):
    assert tune_tiles({16: [3], 8: [1], 4: [2]}, remember=False).path is None
    assert not folder.exists()


def test_the_landscape_shows_each_time_over_the_best(tune_tiles):
    image = tune_tiles({16: [6], 8: [2], 4: [3]}).plot().axes[0].images[0]
    assert image.get_array().tolist() == [[3], [1], [1.5]]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[:40],
        lambda text: "",
        lambda text: json.dumps(json.loads(text) | {"version": 2}),
        lambda text: json.dumps(json.loads(text) | {"options": [8]}),
    ],
)
def test_an_unreadable_file_is_reported_and_kept(tune_tiles, folder, spoil):
    path = tune_tiles({16: [3], 8: [1], 4: [2]}).path
    path.write_text(spoiled := spoil(path.read_text()))
    with pytest.warns(clkit.TuningWarning, match=path.name):
        assert tile_of() == 16
    with pytest.warns(clkit.TuningWarning, match="kept as"):
        tune_tiles({16: [3], 8: [2], 4: [1]})
    assert tile_of() == 4
    assert [kept.read_text() for kept in folder.glob("*.unreadable")] == [spoiled]


@pytest.mark.parametrize("options", [{"tile": 7}, {"renamed": 8}])
def test_options_that_no_longer_apply_give_way_to_the_default(tune_tiles, options):
    path = tune_tiles({16: [3], 8: [1], 4: [2]}).path
    path.write_text(json.dumps(json.loads(path.read_text()) | {"options": options}))
    with pytest.warns(clkit.TuningWarning, match="Tune again"):
        assert tile_of() == 16


def test_a_folder_that_cannot_be_written_does_not_cost_the_search(tune_tiles, folder):
    folder.write_text("a file is in the way")
    with pytest.warns(clkit.TuningWarning, match="CLKIT_TUNING_DIR"):
        assert tune_tiles({16: [3], 8: [1], 4: [2]}).best == {"tile": 8}


def test_two_processes_remember_at_once_and_lose_nothing(device, folder):
    script = """
import sys, types
from clkit.runtime import tuning_store
class Device(types.SimpleNamespace):
    def __str__(self): return sys.argv[2]
device = Device(compute_units=int(sys.argv[3]))
for number in range(50):
    tuning_store.remember(device, {"of": [sys.argv[1], number]}, {"size": (number, 1)}, 1.0)
    tuning_store.remember(device, {"of": "both"}, {"by": sys.argv[1]}, 1.0)
"""
    command = [sys.executable, "-W", "error::UserWarning", "-c", script]
    writers = [
        subprocess.Popen([*command, w, str(device), str(device.compute_units)]) for w in "ab"
    ]
    assert [writer.wait(120) for writer in writers] == [0, 0]
    for writer in "ab":
        found = [tuning_store.recall(device, {"of": [writer, number]}) for number in range(50)]
        assert found == [{"size": (number, 1)} for number in range(50)]
    assert tuning_store.recall(device, {"of": "both"})["by"] in "ab"
    assert len(list(folder.iterdir())) == 101


OWN_RUN = """{head}
kernel void ones(global float *y) {{ for (int j = 0; j < RUN; j++) y[j] = 1; y[1] = 1; }}
{tail}"""


@pytest.mark.filterwarnings("ignore::clkit.BuildWarning")
@pytest.mark.parametrize("vendor", [None, "mnn"])
def test_a_macro_that_the_source_sets_itself_cannot_be_tuned(vendor):
    def tune(head, tail=""):
        kernel = clkit.Kernel(OWN_RUN.format(head=head, tail=tail), vendor=vendor)
        settings = {"global_size": 1, "want": {"y": np.ones(2)}, "seconds": 0, "remember": False}
        return clkit.tune(kernel, np.zeros(2, "float32"), space={"RUN": [1, 2]}, **settings)

    for head, line in ("\n#define RUN 2", 2), ("#undef RUN\n#define RUN 2", 1):
        with pytest.raises(clkit.ArgumentError, match=f":{line}: this overrides the RUN"):
            tune(head)
    assert not tune("#ifndef RUN\n#define RUN 2\n#endif", "#undef RUN").failures


@pytest.mark.filterwarnings("ignore::clkit.BuildWarning")
def test_that_holds_for_a_function_and_through_other_macros():
    def make(head, turns):
        source = OWN_RUN.format(head=head, tail="#undef TURNS")
        plan = clkit.Kernel(source, defines={"TURNS": turns}).plan(np.zeros(2, "f4"), global_size=1)
        return plan, {"y": np.ones(2)}

    settings = {"space": {"turns": [1, 2]}, "seconds": 0, "remember": False}
    assert not clkit.tune(make, "#define RUN TURNS", **settings).failures
    with pytest.raises(clkit.ArgumentError, match=":2: this overrides the TURNS"):
        clkit.tune(make, "#define RUN TURNS\n#define TURNS 2", **settings)


def test_a_macro_that_only_a_comment_names_cannot_be_tuned():
    kernel = clkit.Kernel("kernel void one(global float *y) { *y = 1; }  // RUN")
    with pytest.raises(clkit.ArgumentError, match="nor its sizes use 'RUN'"):
        clkit.tune(kernel, np.zeros(1, "f4"), space={"RUN": [1, 2]}, global_size=1, want={"y": 1})
