import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("w_scales", 1), neurons=3, blocks=4)
def byte_dots(rng: Generator, neurons: int, blocks: int) -> Case:
    x, w = (rng.integers(-127, 128, (*rows, blocks, 8), np.int8) for rows in ((), (neurons,)))
    x_scales, w_scales = normal(rng, blocks) / 100, normal(rng, neurons, blocks) / 100
    want = ((w * x.astype(float)).sum(axis=2) * w_scales * x_scales).sum(axis=1)
    return Case([x, x_scales, w, w_scales, Output(want), blocks], (neurons,), (1,))
