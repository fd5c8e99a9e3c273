import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=3, width=5)
def silu_gate(rng: Generator, rows: int, width: int) -> Case:
    x = normal(rng, rows, 2 * width)
    gate, value = x[:, :width].astype(float), x[:, width:]
    return Case([x, Output(value * gate / (1 + np.exp(-gate))), width], (width, rows), (1, 1))
