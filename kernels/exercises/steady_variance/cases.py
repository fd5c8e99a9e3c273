import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, SinglePrecision, exercise, normal


@exercise(Moves("x", 1), SinglePrecision(), rows=5, columns=21)
def steady_variance(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns) + np.float32(1000)
    want = Output(x.var(axis=1, dtype=float), rtol=1e-3, atol=1e-3)
    return Case([x, want, rows, columns], (rows,), (4,))
