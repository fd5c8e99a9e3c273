import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal, round_up


@exercise(batch=3, channels=11, pixels=13)
def bias_relu(rng: Generator, batch: int, channels: int, pixels: int) -> Case:
    values, bias = normal(rng, batch, pixels, channels), normal(rng, channels)
    pitch = round_up(channels, 8)
    product = np.full((batch * pixels, pitch), np.nan, np.float32)
    product[:, :channels] = values.reshape(-1, channels)
    want = np.maximum(values + bias, 0).transpose(0, 2, 1)
    arguments = (product, bias, Output(want), channels, pixels, pitch)
    return Case(arguments, (pixels, channels, batch), (8, 8, 1))
