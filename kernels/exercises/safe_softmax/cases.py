import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=5, columns=9)
def safe_softmax(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns) + np.float32(200) * (-1) ** np.arange(rows, dtype="f4")[:, None]
    weights = np.exp(x.astype(float) - x.max(axis=1, keepdims=True))
    want = weights / weights.sum(axis=1, keepdims=True)
    return Case([x, Output(want), rows, columns], (rows,), (4,))
