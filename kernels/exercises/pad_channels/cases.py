import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal, round_up


@exercise(batch=3, channels=11, pixels=13)
def pad_channels(rng: Generator, batch: int, channels: int, pixels: int) -> Case:
    x = normal(rng, batch, channels, pixels)
    want = np.zeros((round_up(channels, 8), round_up(batch * pixels, 8)))
    want[:channels, : batch * pixels] = np.hstack(list(x))
    return Case([x, Output(want), batch, channels, pixels, want.shape[1]], want.shape[::-1], (8, 8))
