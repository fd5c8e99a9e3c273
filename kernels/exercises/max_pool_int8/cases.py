import numpy as np
from common import pooling
from numpy.random import Generator

from clkit import ops
from clkit.course.cases import Case, exercise


@exercise(channels=3, height=11, width=14)
def max_pool_int8(rng: Generator, channels: int, height: int, width: int) -> Case:
    # The first channel is all negative, and the last holds nothing but the lowest value.
    highest = np.reshape([-1, 127, -128][:channels], (-1, 1, 1))
    x = rng.integers(-128, highest + 1, (channels, height, width)).astype(np.int8)
    return pooling(x, ops.max_pool2d.reference(x[None], 3, 2, 1)[0])
