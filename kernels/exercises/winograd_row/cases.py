import numpy as np
from common import BT, G
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from clkit.course.cases import (
    Case,
    Output,
    exercise,
    normal,
)


@exercise(n=75)
def winograd_row(rng: Generator, n: int) -> Case:
    x, g = normal(rng, n + 2), normal(rng, 3).astype(float)
    tiles = sliding_window_view(np.pad(x, (0, n % 2)), 4)[::2]
    products, want = G @ g * (tiles @ BT.T), np.correlate(x, g)
    arguments = (x, (G @ g).astype(np.float32), Output(products), Output(want), n)
    return Case(arguments, (len(tiles),), (16,))
