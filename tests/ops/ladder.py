"""An operation's test file subclasses Ladder, and so holds every variant to two judges."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from ops.cases import assert_close, assert_right, cases, describe, sizes_up_to, supported


class Ladder:
    op = None
    large = ()  # sizes that span several tiles, groups and jobs, and end part-way through one
    simulated = ()  # small ones for Oclgrind, with two turns of each loop that reuses local memory

    def random(self, rng, dtype):
        """The arguments of a random call."""
        return self.op.example(rng, dtype, **sizes_up_to(rng, **dict.fromkeys(self.op.sizes, 40)))

    def judge(self, **arguments):
        """The result, by something that shares no code with clkit."""
        raise NotImplementedError

    def judgeable(self, arguments):
        """The nearest call that the judge can express."""
        return arguments

    def pytest_generate_tests(self, metafunc):
        if "dtype" in metafunc.fixturenames:
            metafunc.parametrize("dtype", self.op.dtypes)
        if "variant" in metafunc.fixturenames:
            metafunc.parametrize("variant", self.op.variants)

    def test_matches_the_reference_and_the_judge(self, variant, dtype):
        # A tuned kernel may be compiled anew for each shape.
        few = {"count": 1, "large": 1} if variant == "tuned" else {}
        self.assert_judged(cases(self.op, dtype, **few), variant)

    @pytest.mark.thorough
    def test_tuned_on_every_large_shape(self, dtype):
        self.assert_judged(cases(self.op, dtype, count=2), "tuned")

    @pytest.mark.slow
    def test_on_many_shapes(self, variant, dtype):
        count = 30 if variant == "tuned" else 150
        self.assert_judged(cases(self.op, dtype, count, large=0), variant)

    def assert_judged(self, calls, variant):
        for arguments in supported(self.op, calls, variant=variant):
            assert_right(self.op, arguments, variant=variant)
            arguments = self.judgeable(arguments)
            plan = self.op.plan(**arguments, variant=variant)
            assert_close(plan, plan.run(), self.judge(**arguments), describe(arguments))


def node(kind, *inputs, **attributes):
    """Run one ONNX operator. Floats become float32."""
    arrays = [np.asarray(value) for value in inputs]
    feeds = {
        f"input{n}": np.array(array, "int64" if array.dtype == np.int64 else "float32")
        for n, array in enumerate(arrays)
    }
    described = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feeds.items()
    ]
    output = helper.make_tensor_value_info("output", onnx.TensorProto.FLOAT, None)
    operator = helper.make_node(kind, list(feeds), ["output"], **attributes)
    graph = helper.make_graph([operator], kind, described, [output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return session.run(None, feeds)[0]


def both(value):
    return np.broadcast_to(value, 2).tolist()


def finish(y, bias=None, activation=None, slope=None):
    along_channels = (-1, *[1] * (y.ndim - 2))
    if bias is not None:
        y = node("Add", y, bias.reshape(along_channels))
    if activation == "prelu":
        return node("PRelu", y, slope.reshape(along_channels))
    if activation == "relu6":
        return node("Clip", y, 0.0, 6.0)
    return node("Relu", y) if activation else y


def conv(x, w, stride=1, padding=0, dilation=1, groups=1, **end):
    steps = {"strides": both(stride), "dilations": both(dilation)}
    return finish(node("Conv", x, w, pads=both(padding) * 2, group=groups, **steps), **end)
