import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(shares=5, size=4)
def merge_shares(rng: Generator, shares: int, size: int) -> Case:
    tops, sums = normal(rng, shares) + np.float32(100), abs(normal(rng, shares)) + np.float32(1)
    mixed, shrinks = normal(rng, shares, size), np.exp(tops.astype(float) - 100)
    want = Output(shrinks @ mixed / (shrinks @ sums))
    return Case([tops, sums, mixed, want, shares, size], (size,), (1,))
