import numpy as np
from common import BT
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from clkit.course.cases import (
    Case,
    Output,
    exercise,
    normal,
)


@exercise(height=11, width=13)
def input_transform(rng: Generator, height: int, width: int) -> Case:
    x = normal(rng, height, width)
    padded = np.pad(x, [(1, 1 + height % 2), (1, 1 + width % 2)])
    tiles = sliding_window_view(padded, (4, 4))[::2, ::2]
    rows, columns = tiles.shape[:2]
    want = (BT @ tiles @ BT.T).reshape(-1, 4, 4).transpose(1, 2, 0)
    return Case([x, Output(want), height, width, rows, columns], (columns, rows), (4, 4))
