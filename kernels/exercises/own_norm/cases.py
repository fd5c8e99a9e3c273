import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=5, columns=9)
def own_norm(rng: Generator, rows: int, columns: int) -> Case:
    x, weight, eps = normal(rng, rows, columns), normal(rng, columns), 0.01
    want = x / np.sqrt(np.mean(x.astype(float) ** 2, axis=1, keepdims=True) + eps) * weight
    return Case([x, weight, 0 * weight, Output(want), rows, columns, eps], (rows,), (32,))
