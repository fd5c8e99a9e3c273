import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, Shared, exercise, normal


@exercise(Moves("x", 1), Shared("local", 12), n=71)
def prefix_sums(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    sums = [x[first : first + 32].cumsum(dtype=float) for first in range(0, n, 32)]
    return Case([x, Output(np.concatenate(sums)), n], (n,), (32,))
