import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, Shared, exercise, normal


@exercise(Shared("global", 1), Shared("local", 16), n=301)
def group_sums(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    sums = np.add.reduceat(x, range(0, n, 64), dtype=float)
    return Case([x, Output(sums), n], (n,), (64,))
