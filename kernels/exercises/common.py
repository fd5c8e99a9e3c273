"""What the cases of several exercises share."""

import numpy as np
from numpy.random import Generator

from clkit import Layout
from clkit.course.cases import Case, Output, normal

# F(2,3), as the statements print it.
AT = np.array([[1.0, 1, 1, 0], [0, 1, -1, -1]])
G = np.array([[1.0, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]])
BT = np.array([[1.0, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]])


def blocked(x: np.ndarray, spare: float) -> np.ndarray:
    """(image, channel, pixel) as (image, block, pixel, lane)."""
    images, _, pixels = x.shape
    flat = Layout("nChw8c", (*x.shape, 1)).pack(x[..., None], fill=spare)
    return flat.reshape(images, -1, pixels, 8)


def matmul(rng: Generator, rows: int, columns: int, depth: int) -> Case:
    a, b = normal(rng, rows, depth), normal(rng, depth, columns)
    return Case([a, b, Output(a.astype(float) @ b), rows, columns, depth], (columns, rows), (8, 8))


def pooling(x: np.ndarray, want: np.ndarray) -> Case:
    output = Output(want, np.int8, rtol=0, atol=0)
    return Case([x, output, *x.shape[1:], *want.shape[1:]], want.shape[::-1], (4, 4, 1))
