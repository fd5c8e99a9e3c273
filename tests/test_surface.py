"""Every public name is a promise. Adding one means adding it here, on purpose."""

import dataclasses
import inspect
import re
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import clkit

EXPORTS = {
    "clkit": """
        ArgumentError Benchmark Buffer BuildError BuildWarning Capture Device DeviceError
        DeviceWarning Error Finding Image Kernel KernelCrash KernelTimeout Launch Layout Loaded
        Local Measurement Plan Report Roofline Run Sampler Sweep Trace Tuning TuningWarning
        Unsupported benchmark capture check course current_device debug devices explore measure
        models ops roofline sweep trace tune use vendor viz winograd
    """,
    "clkit.bench": "",
    "clkit.capturing": "Capture CapturedLaunch Verdict capture",
    "clkit.course": "cases exercises photograph resnet",
    "clkit.course.cases": """
        Case Coalesced ConflictFree Moves Output Shared SinglePrecision Vectors ceil_div exercise
        normal round_up
    """,
    "clkit.course.exercises": "Verdict cells check names refresh try_stub",
    "clkit.course.resnet": "Guess LayerTime Profile ResNet18 class_names prepare",
    "clkit.layouts": "Layout",
    "clkit.models": "Llama Stage TokenProfile",
    "clkit.ops": "ALL Operation Quantized Variant quantize",  # and each operation
    "clkit.runtime": "",
    "clkit.source": "Source",
    "clkit.tracing": """
        Activity BufferCoverage Coverage Finding Footprint LineActivity LineTraffic NanOrigin
        Ownership Provenance Step Stepper Touched Trace Traffic WarpStep WarpView debug trace
    """,
    "clkit.vendor": "Listing Tensor",
    "clkit.viz": """
        Explorer Viewer explore paint_memory paint_tensor plot_images plot_lines plot_tensors
        plot_timelines style winograd
    """,
    "clkit.viz.style": "PALETTE categorical figure literal png title",
    "clkit.viz.winograd": "error_by_tile matrices ranked_points tiles",
    "clkit.winograd": """
        Accuracy AccuracyTable Recovery Transform candidate_points derive error_by_tile
        measure_error rank_points recover
    """,
}
MEMBERS = {
    "Benchmark": """
        command date device device_kind failures gbytes_per_s gflops is_recorded label load machine
        markdown method only outcomes peers_on planned plot plot_summary recorded roofline save
        scores variant
    """,
    "Buffer": "contents dtype layout name nbytes packed role",
    "Capture": "launches load notes plans sanitize save",
    "Device": """
        cl compute_units extensions global_memory kind local_memory max_buffer max_work_group_size
        max_work_item_sizes name runtime vector_width
    """,
    "Finding": """
        arrived buffer cause count element expression file items kind launch line message other_line
        pattern
    """,
    "Image": "array normalized order",
    "Kernel": "features from_file listing parameters plan source",
    "Launch": """
        arguments builtin defines entry global_offset global_size local_size options source
        sub_group_size
    """,
    "Layout": """
        axes axis_offsets formula image_shape index is_plain macro margins name offset pack
        padding_mask plain plot shape size storage_axes storage_shape unpack view
    """,
    "Loaded": "close read reset result run set write",
    "Local": "count dtype nbytes",
    "Measurement": """
        bytes device executed_flops executed_gflops flops gbytes_per_s gflops intensity interval
        launches name plot relative_error samples seconds
    """,
    "Plan": """
        buffer buffers bytes device executed_flops flops launches load name notes reference run
        scalars source sources then timeout with_source
    """,
    "Report": "atol errors got max_error passed plot relative_error rtol want worst wrong",
    "Roofline": "attainable device gbytes_per_s gflops measurements plot ridge share",
    "Run": "label launch_seconds notes printed seconds wall_seconds",
    "Sampler": "addressing filter normalized",
    "Sweep": "failures load measurements name plot recorded rows save",
    "Trace": """
        accesses activity coverage flops footprint html nan_origin ownership plot printed result
        save_html traffic view warp_view why
    """,
    "Tuning": """
        best candidates default failures forget measurement name path plan plot recalled space
    """,
    "capturing.CapturedLaunch": "plan problem results shaped",
    "capturing.Verdict": "findings passed sampled save_html traced unchecked",
    "models.Llama": "close decode encode generate logits plan pretrained profile using",
    "models.Stage": "bytes launches name seconds",
    "models.TokenProfile": "fused_seconds gbytes_per_s least_seconds plot seconds stages",
    "ops.Operation": "example plan reference variant",
    "ops.Quantized": "blocks dequantize format levels scales shape",
    "ops.Variant": "files idea name options source",
    "source.Source": "from_file",
    "tracing.Activity": "",
    "tracing.LineActivity": "file flops launch line runs share",
    "tracing.NanOrigin": "buffer element expression file infinity item launch line operands source",
    "tracing.Provenance": "buffer element file inputs item launch line steps value",
    "tracing.Step": "action element expression file item launch line value",
    "tracing.Stepper": """
        active back file finished line memory printed run_to run_to_barrier run_until step variables
    """,
    "tracing.BufferCoverage": "name never_read never_written role",
    "tracing.Coverage": "",
    "tracing.Footprint": "group item launch plot reads writes",
    "tracing.LineTraffic": """
        accesses buffer bytes conflict fewest_sectors file launch line requests reuse sectors space
        waste write
    """,
    "tracing.Ownership": "buffer group item launch layout local_id plot",
    "tracing.Touched": "by_group by_item layout space",
    "tracing.Traffic": "",
    "tracing.WarpStep": """
        buffer conflict expression fewest_sectors lanes offsets sectors sizes space write
    """,
    "tracing.WarpView": "plot",
    "vendor.Listing": "inactive",
    "vendor.Tensor": "array steps",
    "viz.Explorer": "data figure set text values",
    "viz.Viewer": "figure html save_html",
    "winograd.Accuracy": """
        channels dimensions direct largest mean precision standard_error transform trials
    """,
    "winograd.AccuracyTable": "plot",
    "winograd.Recovery": "m points r rows scales transform",
    "winograd.Transform": """
        AT BT G arrays correlate latex m multiplications opencl operations plot points prove r
        scales steps tile
    """,
    "course.exercises.Verdict": """
        buffer element exercise finding message passed plot points reason trace
    """,
    "course.cases.Case": "arguments group items",
    "course.cases.Coalesced": "excess rule",
    "course.cases.ConflictFree": "excess rule",
    "course.cases.Moves": "buffer excess rule times write",
    "course.cases.Output": "atol dtype rtol want",
    "course.cases.Shared": "excess most rule space",
    "course.cases.SinglePrecision": "excess rule",
    "course.cases.Vectors": "buffer excess rule",
    "course.resnet.Guess": "label probability",
    "course.resnet.LayerTime": "direct_seconds name seconds winograd",
    "course.resnet.Profile": "plot",
    "course.resnet.ResNet18": "classify plan pretrained profile reference seeded",
}
# The parameters that may be given by position, in order.
POSITIONS = {
    "Kernel": "source name",
    "Layout": "name shape",
    "capture": "kernels",
    "check": "got want",
    "ops.avg_pool2d": "x kernel_size stride padding",
    "ops.conv1x1": "x w bias stride",
    "ops.conv2d": "x w bias stride padding",
    "ops.linear": "x w bias",
    "ops.matmul": "a b",
    "ops.max_pool2d": "x kernel_size stride padding",
    "ops.transpose_bias": "product bias shape",
    "ops.transpose_pad": "x shape",
    "ops.winograd_filter": "w m",
    "winograd.derive": "m r points",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_what_a_package_exports(name):
    module = import_module(name)
    operations = [op.name for op in clkit.ops.ALL if module is clkit.ops]
    assert sorted(module.__all__) == sorted([*EXPORTS[name].split(), *operations])
    assert all(hasattr(module, export) for export in module.__all__)


@pytest.mark.parametrize("name", MEMBERS)
def test_the_members_of_a_class(name):
    kind = attrgetter(name)(clkit)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    own = (base for base in kind.__mro__ if base.__module__.startswith("clkit"))
    members = {*(member for base in own for member in vars(base)), *(f.name for f in fields)}
    assert {member for member in members if member[0] != "_"} == set(MEMBERS[name].split())


@pytest.mark.parametrize("name", POSITIONS)
def test_the_order_of_parameters(name):
    parameters = inspect.signature(attrgetter(name)(clkit)).parameters.values()
    found = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert found == POSITIONS[name].split()


def test_every_exported_class_has_its_members_listed():
    exported = {
        getattr(import_module(m), n) for m in EXPORTS for n in EXPORTS[m].split() if n[0].isupper()
    }
    classes = {
        kind for kind in exported if inspect.isclass(kind) and not issubclass(kind, Exception)
    }
    assert classes == {attrgetter(name)(clkit) for name in MEMBERS}


def test_the_manual_lists_every_name():
    manual = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", manual))))
    assert not set(" ".join(EXPORTS.values()).split()) - listed


def test_the_course_is_reached_from_clkit_alone():
    code = "import clkit; clkit.course.resnet.ResNet18; assert clkit.course.exercises.names()"
    subprocess.run([sys.executable, "-c", code], cwd=Path(clkit.__file__).parents[1], check=True)


def test_every_error_is_a_clkit_error():
    exported = [getattr(clkit, name) for name in clkit.errors.__all__]
    assert all(issubclass(kind, clkit.Error | UserWarning) for kind in exported)


def test_importing_clkit_loads_nothing_heavy():
    code = "import sys, clkit; print(*sys.modules)"
    root = Path(clkit.__file__).parents[1]
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert "clkit.ops" in loaded
    assert not {"sympy", "matplotlib", "clang", "pcpp", "IPython", "ipywidgets"} & set(loaded)
