"""The benchmark's rules: what is checked, what is compared, and what is reported."""

import argparse
import json
from dataclasses import replace
from itertools import groupby
from unittest.mock import MagicMock, patch

import numpy as np
import pytest

import clkit
from clkit import Benchmark, Measurement, ops
from clkit.bench import cases, commands, language, sides
from clkit.bench import report as benchmarks
from clkit.bench import runner as benchmarking
from clkit.bench.cases import Case, Job
from clkit.bench.clocks import Clock
from clkit.bench.outcomes import Outcome, PeerTime
from clkit.bench.peers import clblast, pytorch
from clkit.bench.peers import layers as peers
from clkit.bench.sides import Peer, Side
from clkit.bench.suites import SUITES, quick
from clkit.bench.targets import TARGETS
from clkit.runtime import tuning_store
from clkit.viz import style

SMALL = ops.matmul.example(rows=9, columns=5, depth=7)
PRODUCT = ops.matmul.reference(**SMALL)


def peer(name, seconds=1.0, result=PRODUCT, beside=False):
    return Peer(name, name, lambda: Side(lambda: seconds, lambda index: result[index]), beside)


def case(name="small", want=PRODUCT, others=(), sample=None, change=lambda plan: plan):
    def prepare(device):
        plan = change(ops.matmul.plan(**SMALL, variant="naive", device=device))
        return Job(plan, want, others or [peer("steady")], sample)

    return Case(name, "GEMM", prepare)


@pytest.fixture(autouse=True)
def without_clblast(request, monkeypatch):
    """Its kernels take long to build."""
    if "clblast" not in request.node.name:
        monkeypatch.setattr(clblast, "library", lambda: None)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_clblast_computes_the_same(device, kind):
    assert clblast.library(), "Install it: apt install libclblast1"
    layer, target = ops.conv2d.example(), replace(device, kind=kind)
    windows = ops.conv2d.reference(layer["x"], layer["w"], stride=2, padding=1)
    for (found,), want in (
        (clblast.matmul(target, **SMALL), PRODUCT),
        (clblast.convolution(target, layer["x"], layer["w"], 2, 1), windows),
    ):
        side = found.start()
        assert side.run() > 0 and clkit.check(side.result(slice(None)), want, atol=1e-4)
    assert clblast.matmul(target, *(a.astype("float16") for a in SMALL.values())) == []


@pytest.fixture
def run(device, monkeypatch):
    monkeypatch.setattr(benchmarking, "ceilings", lambda device: (100.0, 10.0))
    monkeypatch.setattr(sides, "_wait_for_idle_threads", lambda: None)

    def run(*listed, path=None):
        *_, results = benchmarking.run_cases([("s", c) for c in listed], device, 1, "test", path)
        return results

    return run


def outcome(kind, ours, theirs, *, error=1e-6, suite="s", counted=True, name="layer"):
    def timed(label, seconds):
        return Measurement(label, "d", (seconds,), (), 8e9, 2e9, 10**8, error)

    others = tuple(PeerTime(n, n == "TF32", timed(n, s)) for n, s in theirs.items())
    failure = None if ours else "Error: it broke"
    return Outcome(suite, name, kind, counted, ours and timed(name, ours), others, failure)


def results_of(*outcomes, kind="cpu", peers_on=None):
    facts = "2026-01-02T03:04:05+00:00", "clkit bench", "method", {"numpy": "2"}, len(outcomes)
    return Benchmark("A device", kind, peers_on or kind, 100.0, 10.0, *facts, outcomes)


def test_suites_have_the_batches_of_their_device_and_cover_every_target(device):
    for kind, batches in (("cpu", {"1", "8"}), ("gpu", {"32"})):
        listed = {name: suite(replace(device, kind=kind)) for name, suite in SUITES.items()}
        assert {c.name.split("batch ")[1] for c in listed["vgg16"] + listed["heads"]} == batches
        every = [c for suite in listed.values() for c in suite]
        assert len({c.name for c in every}) == len(every)  # so no unseen case is in another suite
        assert {c.name.split(" at")[0] for c in every if not c.counted} == {"3×3 3→64"}
        kinds, aimed_at = {c.kind for c in every}, {t.kind for t in TARGETS if kind in t.means}
        assert aimed_at <= kinds <= {target.kind for target in TARGETS}
        assert {c.kind for c in quick(device)} < kinds


@pytest.mark.parametrize(
    "small",
    [
        cases.convolution(2, 3, 16, 8, 6),
        cases.convolution(2, 3, 16, 8, 7, 2),
        cases.convolution(2, 5, 16, 8, 6),
        cases.convolution(2, 1, 16, 8, 6),
        cases.convolution(2, 1, 16, 8, 7, 2, dtype="float16"),
        cases.matmul(5, 7, 9),
        cases.linear(3, 9, 5),
    ],
    ids=lambda small: small.name,
)
def test_every_peer_computes_what_the_reference_does(small, device):
    job = small.prepare(device)
    assert job.peers
    for each in job.peers:
        side = each.start()
        loose = each.beside or "float16" in small.name
        assert clkit.check(side.result(slice(None)), job.want, atol=0.05 if loose else 1e-4)
        assert side.run() > 0


def test_numpy_convolves_when_no_other_library_is_installed(device, monkeypatch):
    monkeypatch.setattr(peers, "find_spec", lambda name: None)
    monkeypatch.setattr(peers.pytorch, "find_spec", lambda name: None)
    job = cases.convolution(2, 3, 16, 8, 7, 2).prepare(device)
    assert [each.name for each in job.peers] == ["NumPy"]
    assert clkit.check(job.peers[0].start().result(slice(None)), job.want)


@pytest.mark.parametrize(
    ("small", "blocked"),
    [
        (cases.pooling(ops.avg_pool2d, (8, 64, 6, 6), 3, 2), "x"),
        (cases.transpose_pad((4, 32, 3, 3)), "x"),
        (cases.transpose_bias((4, 30, 3, 3)), "output"),
    ],
)
def test_a_memory_bound_case_is_one_launch_on_a_blocked_layout(small, blocked, device, monkeypatch):
    monkeypatch.setattr(cases, "_sample", lambda plan, length, count: [0, length - 1])
    job = small.prepare(device)
    assert len(job.plan.launches) == 1 and not job.plan.buffer(blocked).layout.is_plain
    assert not job.peers
    assert np.array_equal(job.want, job.plan.reference()[job.sample])


def test_a_large_case_is_checked_on_its_first_and_last_images(device):
    job = cases.convolution(5, 3, 96, 96, 56).prepare(device)
    assert job.sample == [0, 4] and job.want.shape == (2, 96, 56, 56)


def test_sides_take_turns_and_each_goes_first_once(monkeypatch):
    order = []
    monkeypatch.setattr(sides, "_wait_for_idle_threads", lambda: order.append("wait"))
    three = [Side(lambda name=name: order.append(name) or 1e-3) for name in "abc"]
    samples = sides.take_turns(three, 3, 0, sharing_cores=True)
    turns = [name for name, _ in groupby(order)]
    assert turns[::2] == ["wait"] * 9 and "".join(turns[1::2]) == "abcbcacab"
    # The first run of each turn only warms up.
    assert [len(times) for times in samples] == [6] * 3 and order.count("a") == 9


def test_on_a_gpu_each_run_is_queued_behind_copies(device, monkeypatch):
    plan = ops.matmul.plan(**SMALL, variant="naive")
    with Clock(replace(device, kind="gpu")) as clock, plan.load() as copy, plan.load() as loaded:
        clock._copies, queued = [copy], []
        monkeypatch.setattr(
            copy._runner, "enqueue", lambda: queued.append(len(loaded._runner.events))
        )
        seconds, details = clock.run(loaded)
    assert queued == [0, 0] and seconds == details.seconds


def test_a_copy_is_scaled_to_the_bytes_of_the_job(device, monkeypatch):
    plan = ops.matmul.plan(**SMALL, variant="naive")
    with Clock(device) as clock, plan.load() as copy:
        clock._copies = [copy]
        monkeypatch.setattr(clock, "run", lambda loaded: (2.0, None))
        assert clock.copy_peers(3 * plan.bytes)[0].start().run() == 6


def test_failures_are_reported_and_the_rest_go_on(run, tmp_path):
    def broken(device):
        assert len(Benchmark.load(tmp_path / "r.json")) == 2  # saved as they come
        raise MemoryError("no room")

    def first_rows_only(plan):
        launch = plan.launches[0]
        arguments = (*launch.arguments[:3], np.int32(5), *launch.arguments[4:])
        return replace(plan, launches=(replace(launch, arguments=arguments),))

    off_once = PRODUCT + (np.arange(45).reshape(9, 5) == 17) * 0.1
    results = run(
        case("wrong", want=off_once),
        case("unwritten", want=PRODUCT[[0, 4]], sample=[0, 4], change=first_rows_only),
        Case("broken", "GEMM", broken),
        case("right"),
        path=tmp_path / "r.json",
    )
    wrong, unwritten, no_room = (failed.failure for failed in results.failures)
    assert "wrong" in wrong and "never written" in unwritten and no_room == "MemoryError: no room"
    assert results.outcomes[-1].measurement.relative_error < 1e-6
    (row,) = results.scores
    assert (row.cases, row.failed) == (1, 3) and not row.met


def test_a_large_output_may_be_rounded_to_float16_and_no_more():
    want = np.full(10_000, 0.01)
    want[0] = 4.0019
    got, job = want.astype("float16"), Job(None, want, ())
    assert benchmarking._own_error(got, job) < 1e-3
    got[0] = 4.0078
    with pytest.raises(clkit.Error, match="wrong"):
        benchmarking._own_error(got, job)


def test_a_peer_that_fails_or_is_wrong_is_left_out_and_named(run):
    others = [peer("wrong", 1, -PRODUCT), Peer("broken", "b", lambda: 1 / 0), peer("good", 3)]
    results = run(case(others=others))
    assert [each.library for each in results.outcomes[0].peers] == ["good"]
    assert "Left out wrong" in repr(results) and "Left out broken" in repr(results)


def test_what_a_user_has_tuned_does_not_sway_it(run, device, tmp_path, monkeypatch):
    monkeypatch.setenv("CLKIT_TUNING_DIR", str(tmp_path))
    tuning_store.remember(device, {}, {"tile": 8}, 1.0)
    seen = []
    run(case(change=lambda plan: seen.append(tuning_store.recall(device, {})) or plan))
    assert seen == [None] and tuning_store.recall(device, {}) == {"tile": 8}


def test_a_score_is_a_geometric_mean_over_the_fastest_strict_peer():
    results = results_of(
        outcome("3×3", 1, {"PyTorch": 2, "onnxruntime": 1, "TF32": 0.1}, name="worst"),
        outcome("3×3", 1, {"PyTorch": 8, "onnxruntime": 4}, error=3e-6),
        outcome("3×3", 100, {"PyTorch": 1}, counted=False),
        outcome("3×3", 2, {"onnxruntime": 1}, suite="unseen"),
    )
    fastest, against_pytorch, unseen = results.scores
    assert fastest[1:6] == (2, pytest.approx(2), 1, "worst", 3e-6) and fastest.met
    assert against_pytorch.mean == pytest.approx(4)
    assert (unseen.title, unseen.mean, unseen.met) == ("unseen: 3×3 convolution", 0.5, False)


@pytest.mark.parametrize(
    ("ratios", "error", "kind", "peers_on", "met"),
    [
        ((1.8, 1.8), 1e-6, "cpu", "cpu", True),
        ((1.8, 1.8), 1e-6, "gpu", "gpu", False),
        ((9.0, 0.8), 1e-6, "cpu", "cpu", False),
        ((3.0, 3.0), 2e-5, "cpu", "cpu", False),
        ((9.0, 9.0), 1e-6, "gpu", "cpu", None),
    ],
)
def test_a_target_needs_its_mean_its_floor_and_its_error(ratios, error, kind, peers_on, met):
    outcomes = (outcome("3×3", 1, {"peer": ratio}, error=error) for ratio in ratios)
    assert results_of(*outcomes, kind=kind, peers_on=peers_on).scores[0].met is met


MIXED = results_of(
    outcome("3×3", 1, {"PyTorch": 2, "TF32": 0.5}, name="<b>a|$b$"),
    outcome("GEMM", 4, {"NumPy": 2}, suite="t"),
    outcome("linear", None, {}),
)


def test_results_survive_a_file_and_say_if_they_were_cut_short(tmp_path):
    assert Benchmark.load(MIXED.save(tmp_path / "r.json")) == MIXED
    assert "after 3 of 5 cases" in repr(replace(MIXED, planned=5))
    assert "not among the peers: torch, onnxruntime" in repr(MIXED)
    assert [each.kind for each in MIXED.only("t")] == ["GEMM"]


def test_names_stay_text_in_html_and_markdown():
    assert "<b>" not in MIXED._repr_html_()
    text = MIXED.markdown(cases=True)
    assert r"| \<b>a\|\$b\$ | 1 s | 1.0e-06 | PyTorch | 2 s | 2.00× (2.00–2.00) | 500 ms" in text
    assert "clkit bench" in text and "it broke" in text


def test_figures_show_the_speed_ups_and_label_what_was_recorded(tmp_path, monkeypatch):
    markers = [line for line in MIXED.plot().axes[0].lines if line.get_marker() == "o"]
    assert [line.get_xdata()[0] for line in markers] == [2, 0.5]
    assert [timed.name for timed in MIXED.roofline().measurements] == ["3×3", "GEMM"]

    monkeypatch.setattr(benchmarks, "_RECORDED", tmp_path)
    MIXED.save(tmp_path / "other.json")
    figure = MIXED.plot_summary(Benchmark.recorded())
    labels = [text.get_text() for text in figure.legends[0].texts]
    assert labels[:2] == ["A device", "A device, recorded 2026-01-02"]
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx([2, 2, 0.5] * 2)
    assert style.png(figure)


def test_the_results_that_ship_are_whole():
    shipped = Benchmark.recorded()
    assert len(shipped) == len(list(benchmarks._RECORDED.glob("*.json")))
    for results in shipped:
        assert results.scores and len(results) == results.planned and "recorded" in repr(results)


def command(*words, **suites):
    parser = argparse.ArgumentParser()
    commands.add_commands(parser.add_subparsers())
    arguments = parser.parse_args(["bench", *map(str, words)])
    with patch.dict(SUITES, suites):
        return arguments.run(arguments)


def test_the_command_writes_results_and_plots_and_overwrites_none(run, tmp_path, capsys):
    assert command("mine", "--out", tmp_path, mine=lambda device: [case()]) == 0
    failing = {"mine": lambda device: [case(want=-PRODUCT)]}
    assert command("mine", "--out", tmp_path, "--no-plots", **failing) == 1
    plots = {f"mine-{name}.png" for name in ("cases", "roofline", "summary")}
    assert {path.name for path in tmp_path.iterdir()} == {"mine.json", "mine-2.json", *plots}
    stored = json.loads((tmp_path / "mine.json").read_bytes())
    assert (stored["version"], stored["command"]) == (1, "clkit bench mine")
    assert stored["machine"]["numpy"] == np.__version__

    assert "[1/1] small" in capsys.readouterr().out
    command("--show", tmp_path / "mine.json", "--markdown")
    assert "| GEMM | 1 |" in capsys.readouterr().out


def test_cases_are_picked_by_suite_and_by_typed_text(capsys):
    command("resnet18", "--match", "3x3 64->128", "--list")
    assert {line.split(" at")[0] for line in capsys.readouterr().out.splitlines()} == {
        "resnet18: 3×3 64→128"
    }
    with pytest.raises(clkit.ArgumentError, match="resnet18"):
        command("resnet19")
    with pytest.raises(clkit.ArgumentError, match="No case"):
        clkit.benchmark("gemm", match="3x3")


def test_another_variant_is_timed_where_there_is_one_and_has_no_target(run, tmp_path):
    def mine(device):
        return [cases.matmul(9, 5, 7), cases.linear(2, 8, 8)]

    assert (
        command("mine", "--variant", "coalesced", "--out", tmp_path, "--no-plots", mine=mine) == 0
    )
    results = Benchmark.load(tmp_path / "mine.json")
    (only,) = results
    assert [launch.entry for launch in only.measurement.launches] == ["matmul_coalesced"]
    assert results.command == "clkit bench mine --variant coalesced"
    assert results.label.endswith("variant coalesced")
    assert [row.met for row in results.scores] == [None]
    with pytest.raises(clkit.ArgumentError, match=r"'winograd'; use one of .*'local_tiles'"):
        clkit.benchmark("gemm", variant="winograd")


def test_every_family_can_be_asked_for_a_variant(device):
    assert all("naive" in c.variants for c in quick(device))


@pytest.mark.slow
def test_the_quick_benchmark_checks_and_times_every_family():
    results = clkit.benchmark("quick", rounds=1)
    assert not results.failures and all(each.speedup() for each in results)
    assert "Left out" not in repr(results)


def test_cuda_is_timed_strictly_and_again_if_the_host_fell_behind(monkeypatch):
    torch = MagicMock()
    cudnn, cublas, event = torch.backends.cudnn, torch.backends.cuda.matmul, torch.cuda.Event()
    cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32 = False, True, True
    event.query.side_effect, event.elapsed_time.return_value = [True, False], 2.0
    monkeypatch.setattr(pytorch, "_torch", lambda: torch)
    monkeypatch.setattr(pytorch, "_large_tensors", lambda: (None, None))
    seen = []

    def compute():
        seen.append((torch.neg.call_count, cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32))

    assert pytorch._on_device_clock(compute, tf32=False).run() == 2e-3
    assert seen == [(2, True, False, False), (2 + 4, True, False, False)]
    assert (cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32) == (False, True, True)


@pytest.mark.thorough
@pytest.mark.parametrize(("format", "writing"), [("float16", True), ("q4_0", False)])
def test_a_language_case_is_checked_and_then_timed(device, format, writing):
    tiny = language.SMOL_LM._replace(vocabulary=99, blocks=2, context=130)
    case = language.case(format, writing=writing, sizes=tiny)

    def outcome_of(prepare):
        chosen = [("language", case._replace(prepare=prepare))]
        return list(benchmarking.run_cases(chosen, device, 1, "", None))[-1].outcomes[0]

    right = outcome_of(case.prepare)
    assert right.measurement.relative_error < (1e-5 if format == "float16" else 0.01)
    job = case.prepare(device)
    assert "wrong" in outcome_of(lambda _: job._replace(want=job.want[:, ::-1])).failure
