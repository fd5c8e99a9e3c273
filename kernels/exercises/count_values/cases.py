import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise


@exercise(Moves("x", 1), n=71)
def count_values(rng: Generator, n: int) -> Case:
    x = rng.integers(0, 8, n, np.int32)
    counts = [np.bincount(x[first : first + 32], minlength=8) for first in range(0, n, 32)]
    return Case([x, Output(np.array(counts), np.int32, rtol=0, atol=0), n], (n,), (32,))
