import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("k", 5), counted_at={"queries": [5], "keys": [6, 9]}, queries=5, keys=9)
def attend_once(rng: Generator, queries: int, keys: int) -> Case:
    q, k, v = normal(rng, queries, 4), normal(rng, keys, 4), normal(rng, keys, 4)
    q[:, 0], k[:, 0] = 16, 16  # Every score is then too large for a plain exp.
    weights = np.exp(q[:, 1:].astype(float) @ k[:, 1:].T / 2)
    want = Output(weights @ v / weights.sum(axis=1, keepdims=True), atol=1e-4)
    return Case([q, k, v, want, queries, keys], (queries,), (4,))
