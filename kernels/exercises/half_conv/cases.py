import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise


@exercise(channels=301, filters=3, pixels=19)
def half_conv(rng: Generator, channels: int, filters: int, pixels: int) -> Case:
    # With no negative terms the sum grows, until half precision is too coarse to add to it.
    x = rng.random((channels, pixels)).astype(np.float16)
    w = rng.random((filters, channels)).astype(np.float16)
    output = Output(w.astype(float) @ x, np.float16, rtol=2**-10, atol=2**-24)
    return Case([x, w, output, channels, pixels], (pixels, filters), (16, 1))
