import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(channels=5, filters=3, height=11, width=14, stride=3)
def pointwise_conv(
    rng: Generator, channels: int, filters: int, height: int, width: int, stride: int
) -> Case:
    x, w = normal(rng, channels, height, width), normal(rng, filters, channels)
    want = np.einsum("fc,chw->fhw", w, x[:, ::stride, ::stride], dtype=float)
    _, out_height, out_width = want.shape
    arguments = (x, w, Output(want), channels, height, width, stride, out_height, out_width)
    return Case(arguments, want.shape[::-1], (4, 4, 1))
