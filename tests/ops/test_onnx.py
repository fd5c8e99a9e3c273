"""ONNX's own node cases, which share no code with clkit."""

import warnings

import numpy as np
import pytest
from onnx import helper
from ops.cases import every_variant

from clkit import ops


@pytest.fixture(scope="module")
def node_cases():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Other operators' cases overflow on purpose.
        # Only the first call's filter would count, so take everything.
        return [case for case in collect_testcases(None) if len(case.model.graph.node) == 1]


def as_arguments(case):
    """A node case as our arguments, or None if they cannot express it."""
    operator, inputs = case.model.graph.node[0], case.data_sets[0][0]
    given = {a.name: helper.get_attribute_value(a) for a in operator.attribute}
    if inputs[0].ndim != 4 or max(given.get("dilations", [1])) > 1 or given.get("group", 1) > 1:
        return None
    window, stride = given["kernel_shape"], given.get("strides", [1, 1])
    pads = given.get("pads", [0] * 4)
    if given.get("auto_pad", b"").startswith(b"SAME"):
        size = np.array(inputs[0].shape[2:])
        total = (-(-size // stride) - 1) * stride + window - size
        pads = [*(total // 2), *(total - total // 2)]
    if pads[:2] != pads[2:]:
        return None
    arguments = {"x": inputs[0], "stride": stride, "padding": pads[:2]}
    if operator.op_type == "Conv":
        return arguments | {"w": inputs[1], "bias": inputs[2] if len(inputs) > 2 else None}
    if operator.op_type == "AveragePool":
        arguments["count_include_pad"] = given.get("count_include_pad", 0)
    return arguments | {"kernel_size": window, "ceil_mode": given.get("ceil_mode", 0)}


@pytest.mark.parametrize(
    ("op", "variant"), every_variant(ops.conv2d, ops.max_pool2d, ops.avg_pool2d)
)
@pytest.mark.thorough
def test_onnx_node_cases(node_cases, op, variant):
    kind, fewest = {
        "conv2d": ("Conv", 6),
        "max_pool2d": ("MaxPool", 10),
        "avg_pool2d": ("AveragePool", 9),
    }[op.name]
    chosen = [case for case in node_cases if case.model.graph.node[0].op_type == kind]
    expressed = [(case, arguments) for case in chosen if (arguments := as_arguments(case))]
    assert len(expressed) >= fewest
    for case, arguments in expressed:
        if variant != "winograd" or max(arguments["stride"]) == 1:
            got, want = op(**arguments, variant=variant), case.data_sets[0][1][0]
            assert got.dtype == want.dtype
            np.testing.assert_allclose(got, want, case.rtol, case.atol, err_msg=case.name)
