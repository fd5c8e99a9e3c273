import numpy as np
from common import pooling
from numpy.random import Generator

from clkit import ops
from clkit.course.cases import Case, exercise


@exercise(channels=3, height=11, width=14)
def average_pool_int8(rng: Generator, channels: int, height: int, width: int) -> Case:
    x = rng.integers(-128, 128, (channels, height, width)).astype(np.int8)
    return pooling(x, ops.avg_pool2d.reference(x[None], 3, 2, 1, count_include_pad=False)[0])
