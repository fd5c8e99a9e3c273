import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("x", 1), rows=13, columns=75)
def column_spread(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns) + 3 * normal(rng, columns)  # Some columns have only one sign.
    return Case([x, Output(np.ptp(x, axis=0)), rows, columns], (columns,), (64,))
