"""Seeded bugs get the right finding, their twins get none, and Oclgrind agrees."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import clkit
from clkit.source import Source

SOURCE = Source((Path(__file__).parent / "seeded_bugs.cl").read_text(), "seeded_bugs.cl")


def seeded_bugs():
    bugs, kernel = {}, None
    for number, line in enumerate(SOURCE.text.splitlines(), start=1):
        kernel = match[1] if (match := re.match(r"KERNEL\((\w+)\)", line)) else kernel
        if match := re.search(r";  // ([a-z-]+)(?: in (\w+))?$", line):
            bugs[match[2] or kernel] = (match[1], number)
    return bugs


BUGS = seeded_bugs()


def plan(*names, bug=1, options=()):
    """A launch for each name, with buffers of its own."""
    buffers, launches = [], []
    for n, name in enumerate(names):
        x, y, counts = own = [f"{stem}{n or ''}" for stem in ("x", "y", "counts")]
        vector = clkit.Layout.plain((32,))
        buffers += [
            clkit.Buffer(x, "input", "f4", clkit.Layout.plain((33,)), np.arange(33, dtype="f4")),
            clkit.Buffer(y, "output", "f4", vector),
            clkit.Buffer(counts, "inout", "i4", vector, np.zeros(32, "i4")),
        ]
        launches.append(clkit.Launch(SOURCE, name, tuple(own), (32,), (16,), {"BUG": bug}, options))
    return clkit.Plan(tuple(buffers), tuple(launches), clkit.current_device(), name=names[0])


@cache
def traced(name):
    return clkit.trace(plan(name))


def test_every_kernel_has_a_marked_bug():
    assert len(BUGS) == len(re.findall(r"^KERNEL", SOURCE.text, re.MULTILINE)) >= 25
    assert len({kind for kind, _ in BUGS.values()}) == 5


@pytest.mark.parametrize("name", BUGS)
def test_a_seeded_bug_is_one_finding_of_its_kind_at_its_line(name):
    assert [(finding.kind, finding.line) for finding in traced(name).findings] == [BUGS[name]]


def test_the_corrected_twins_have_no_findings():
    trace = clkit.trace(plan(*BUGS, bug=0))
    assert trace.findings == []
    assert set(trace.accesses["launch"]) == set(range(len(BUGS)))


def oclgrind_verdicts(simulator, names, bug):
    """For each kernel, the kinds that Oclgrind reports on the source as written, with lines."""
    kinds = {
        "data race": "race",
        "Unaligned": "misaligned",
        "not aligned": "misaligned",
        "divergence": "barrier-divergence",
        "without waiting": "race",
        "Invalid": "out-of-bounds",
        "exceeds static array": "out-of-bounds",
        "ninitialized": "uninitialised",
    }
    checks = ("DATA_RACES", "UNIFORM_WRITES", "UNINITIALIZED", "NUM_THREADS")
    environment = {f"OCLGRIND_{check}": "1" for check in checks} | {"OCLGRIND_MAX_ERRORS": "9999"}
    judged = replace(plan(*names, bug=bug, options=("-cl-opt-disable",)), timeout=300)
    verdicts = {name: {} for name in names}
    with clkit.Loaded(judged, simulator, True, _environment=environment) as loaded:
        for report in loaded.run()._reports:
            kind = next(
                (kind for words, kind in kinds.items() if words in report.title), report.title
            )
            verdicts[report.entry].setdefault(kind, set()).update(n.number for n in report.lines)
    return verdicts


def test_oclgrind_agrees(simulator):
    # It takes the poison in an output for a value, and does not check vloada's alignment.
    beyond_oclgrind = ("output_sum_not_zeroed", "aligned_half_load_is_not")
    # It performs a copy at the wait, or at the end of the kernel, and reports it there.
    told_elsewhere = ("copy_too_long", "copy_never_waited_for")
    names = [name for name in BUGS if name not in beyond_oclgrind]
    assert oclgrind_verdicts(simulator, names, bug=0) == {name: {} for name in names}
    for name, verdict in oclgrind_verdicts(simulator, names, bug=1).items():
        kind, line = BUGS[name]
        assert kind in verdict, name
        assert line in verdict[kind] or name in told_elsewhere, name


def test_a_finding_names_the_expression_the_items_and_the_element():
    (finding,) = traced("global_id_indexes_a_tile").findings
    assert (finding.expression, finding.buffer, finding.element) == (
        "tile[1 ? i : l]",
        "tile",
        (16,),
    )
    assert finding.items.tolist() == list(range(16, 32))
    assert finding.count == 16
    assert "work-item 16 writes tile[16], but tile has 16 elements" in finding.message
    assert "global id" in finding.cause


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("no_test_at_the_left_edge", "work-item 0 reads x[-1]"),
        ("unsigned_index_wraps", "wraps round"),
        ("vector_passes_the_end", "reads 16 bytes that reach x[33]"),
        ("null_pointer", "work-item 3 writes through a pointer that leads into no buffer"),
        ("pointer_leaves_its_buffer", "reads x[64], but x has 33 elements"),
        ("pointer_leaves_its_buffer", "through `fetch(x + 1 * 2 * 32, i)` on line 43"),
        ("private_array_overrun", "index 4 of the private array window"),
        ("no_barrier_after_the_fill", "reads tile[15], and work-item 15 writes it in `tile[l]`"),
        ("histogram_without_atomics", "32 times, in 32 work-items"),
        ("local_id_indexes_the_output", "work-item 16 of group 1 writes it too"),
        ("barrier_fences_only_local_memory", "needs CLK_GLOBAL_MEM_FENCE"),
        ("read_before_the_wait", "not been waited for"),
        ("copy_out_without_a_barrier", "No barrier comes before the copy"),
        ("output_sum_not_zeroed", "not set to zero"),
        (
            "vector_cast_at_an_odd_offset",
            "x[1], which is byte 4; this type must start at a multiple of 16",
        ),
    ],
)
def test_messages_say_what_happened(name, words):
    assert words in repr(traced(name))


def test_a_bad_access_is_reported_and_not_executed():
    trace = traced("wild_write")
    writes = trace.accesses[trace.accesses["write"]]
    assert writes["offset"].tolist() == [200_000_000 * i for i in range(32)]
    assert writes["executed"].tolist() == [True] + [False] * 31
    assert trace.coverage["y"].never_written.tolist() == [False] + [True] * 31
    assert np.isnan(trace.result()[1:]).all()


def test_a_plain_run_of_it_suggests_the_trace():
    with pytest.raises(clkit.KernelCrash, match=r"clkit\.trace"):
        plan("one_past_the_end").run()


def test_the_text_of_a_trace_is_the_same_every_time():
    for name in ("histogram_without_atomics", "local_id_indexes_the_output"):
        again = clkit.trace(plan(name))
        assert repr(again) == repr(traced(name))
        assert np.array_equal(again.accesses, traced(name).accesses)


def test_a_fault_in_several_launches_is_one_finding():
    once = plan("one_past_the_end")
    assert len(clkit.trace(replace(once, launches=once.launches * 3)).findings) == 1


def test_launches_are_ordered_and_share_what_they_write():
    adding, writing = plan("output_sum_not_zeroed"), plan("local_id_indexes_the_output", bug=0)
    both = replace(adding, launches=writing.launches + adding.launches)
    assert clkit.trace(both).findings == []
    # The writes of untraced work-groups and launches are not mistaken for missing ones.
    assert clkit.trace(both, launch=1).findings == []
    assert np.array_equal(clkit.trace(both, launch=1).result(), 2 * np.arange(32))


def test_unwritten_marks_an_array_of_your_own_as_garbage():
    given = plan("histogram_without_atomics", bug=0)
    (finding,) = clkit.trace(given, unwritten="counts").findings
    assert (finding.kind, finding.buffer, finding.element) == ("uninitialised", "counts", (0,))


def test_elements_are_named_in_logical_coordinates():
    given = plan("barrier_does_not_order_groups")
    layout = clkit.Layout("nChw4c", (1, 8, 2, 2))
    x, y, counts = given.buffers
    (finding,) = clkit.trace(
        replace(given, buffers=(x, replace(y, layout=layout), counts))
    ).findings
    assert finding.element == (0, 4, 0, 0)
    assert "y[0, 4, 0, 0]" in finding.message


def test_divergence_is_found_in_chosen_groups_only():
    assert clkit.trace(plan("return_before_a_barrier"), groups=[0]).findings == []
    (finding,) = clkit.trace(plan("return_before_a_barrier"), groups=[1]).findings
    assert "Only 13 of the 16 work-items of group 1" in finding.message
    assert finding.items.tolist() == list(range(16, 32))


def test_a_divergent_barrier_is_drawn_with_who_came():
    trace = traced("return_before_a_barrier")
    assert trace.findings[0].arrived.tolist() == list(range(16, 29))
    assert "●" * 13 + "○" * 3 in trace.html()
    with pytest.raises(clkit.Error, match="did not run all"):
        trace.result()
