import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("x", 1), rows=5, columns=9)
def log_sum_exp(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns) + np.float32(100)
    want = np.logaddexp.reduce(x.astype(float), axis=1)
    return Case([x, Output(want), rows, columns], (rows,), (4,))
