from ops.cases import pick, sizes_up_to
from ops.ladder import Ladder, both, finish, node

from clkit import ops


def pool(kind, x, kernel_size, stride, padding, ceil_mode=False, activation=None, **settings):
    geometry = {"kernel_shape": both(kernel_size), "strides": both(stride or kernel_size)}
    y = node(kind, x, pads=both(padding) * 2, ceil_mode=int(ceil_mode), **geometry, **settings)
    return finish(y if x.dtype.kind == "f" else node("Round", y), activation=activation)


class TestMaxPool2D(Ladder):
    op = ops.max_pool2d
    large = ({"batch": 9, "channels": 70, "height": 19, "width": 21},)

    def random(self, rng, dtype):
        window = pick(rng, [(3, 3), (2, 3), (6, 5)])
        padding = tuple(int(rng.integers(length)) for length in window)
        sizes = sizes_up_to(rng, batch=6, channels=40, height=10, width=10)
        for axis, length, margin in zip(("height", "width"), window, padding, strict=True):
            sizes[axis] = max(sizes[axis], length - 2 * margin)
        stride = pick(rng, [None, 1, 2, (3, 2), (1, 4)])
        geometry = {"kernel_size": window, "stride": stride, "padding": padding}
        return self.op.example(rng, dtype, **sizes) | geometry

    def judge(self, **arguments):
        return pool("MaxPool", **arguments)


class TestAvgPool2D(TestMaxPool2D):
    op = ops.avg_pool2d

    def judgeable(self, arguments):
        """ONNX has no other divisor, and no other rounding."""
        return arguments | {"divisor_override": None, "rounding": "half_even"}

    def judge(self, rounding, divisor_override, count_include_pad=True, **arguments):
        return pool("AveragePool", count_include_pad=int(count_include_pad), **arguments)
