import numpy as np
from common import blocked
from numpy.random import Generator

from clkit.course.cases import (
    Case,
    Output,
    exercise,
    normal,
)


@exercise(images=3, channels=19, pixels=21)
def channel_sums(rng: Generator, images: int, channels: int, pixels: int) -> Case:
    x = normal(rng, images, channels, pixels)
    arguments = (blocked(x, np.nan), Output(x.sum(1, dtype=float)), channels, pixels)
    return Case(arguments, (pixels, images), (16, 1))
