import numpy as np
from ops.cases import sizes_up_to
from ops.ladder import Ladder, finish, node

from clkit import ops


class TestTransposeBias(Ladder):
    op = ops.transpose_bias
    large = ({"batch": 3, "channels": 70, "height": 13, "width": 17},)
    simulated = ({"activation": "prelu"},)

    def random(self, rng, dtype):
        arguments = self.op.example(
            rng, dtype, **sizes_up_to(rng, batch=3, channels=13, height=6, width=6)
        )
        batch, channels, height, width = arguments["shape"]
        rows, columns = rng.integers(0, 3, 2)
        product = arguments["product"][: batch * height * width + rows, : channels + columns]
        product[batch * height * width :] = product[:, channels:] = np.nan  # Padding is never read.
        return arguments | {"product": product}

    def judge(self, product, shape, **end):
        batch, channels, height, width = shape
        matrix = node("Slice", product, [0, 0], [batch * height * width, channels])
        images = node("Reshape", matrix, [batch, height, width, channels])
        return finish(node("Transpose", images, perm=[0, 3, 1, 2]), **end)
