import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(tokens=5, points=3)
def rotate_points(rng: Generator, tokens: int, points: int) -> Case:
    x, speeds = normal(rng, tokens, 2 * points), np.float32(0.5) ** np.arange(points, dtype="f4")
    turned = (x[:, :points] + 1j * x[:, points:]) * np.exp(1j * np.outer(range(tokens), speeds))
    want = Output(np.hstack([turned.real, turned.imag]))
    return Case([x, speeds, want, points], (points, tokens), (1, 1))
