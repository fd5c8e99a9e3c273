import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(tokens=9)
def causal_scores(rng: Generator, tokens: int) -> Case:
    q, k = normal(rng, tokens, 4), normal(rng, tokens, 4)
    want = np.where(np.tri(tokens, dtype=bool), q.astype(float) @ k.T / 2, -1000)
    return Case([q, k, Output(want), tokens], (tokens, tokens), (4, 4))
