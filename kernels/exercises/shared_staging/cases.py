import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(channels=5, filters=5, height=7, width=16)
def shared_staging(rng: Generator, channels: int, filters: int, height: int, width: int) -> Case:
    x, w = normal(rng, channels, height, width), normal(rng, filters, channels)
    want = np.einsum("fc,chw->fhw", w, x, dtype=float)
    return Case([x, w, Output(want), channels, height, width, filters], (height, filters), (2, 2))
