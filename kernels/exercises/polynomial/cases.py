import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("x", 1), Moves("output", 0), Moves("output", 1, write=True), n=201, degree=9)
def polynomial(rng: Generator, n: int, degree: int) -> Case:
    x, coefficients = rng.uniform(-1, 1, n).round(1).astype(np.float32), normal(rng, degree + 1)
    want = np.polyval(coefficients, x.astype(float))
    return Case([x, coefficients, Output(want), n, degree], (n,), (64,))
