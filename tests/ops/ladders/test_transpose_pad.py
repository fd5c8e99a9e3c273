import numpy as np
from ops.cases import sizes_up_to
from ops.ladder import Ladder, node

from clkit import ops


class TestTransposePad(Ladder):
    op = ops.transpose_pad
    large = ({"batch": 3, "channels": 70, "height": 13, "width": 17},)

    def random(self, rng, dtype):
        x = self.op.example(
            rng, dtype, **sizes_up_to(rng, batch=3, channels=13, height=6, width=6)
        )["x"]
        return {"x": x, "shape": (x.shape[1], x[:, 0].size) + rng.integers(0, 7, 2)}  # noqa: RUF005

    def judge(self, x, shape):
        matrix = node("Flatten", node("Transpose", x, perm=[1, 0, 2, 3]))
        return node("Pad", matrix, [0, 0, *np.subtract(shape, matrix.shape)])
