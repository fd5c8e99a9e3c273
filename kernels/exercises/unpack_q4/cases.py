import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("bytes", 1), blocks=3)
def unpack_q4(rng: Generator, blocks: int) -> Case:
    stored, scales = rng.integers(0, 256, (blocks, 16), np.uint8), normal(rng, blocks)
    levels = np.hstack([stored & 15, stored >> 4]) - 8.0
    return Case([stored, scales, Output(levels * scales[:, None])], (16 * blocks,), (16,))
