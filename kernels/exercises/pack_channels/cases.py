from common import blocked
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(images=3, channels=19, pixels=11)
def pack_channels(rng: Generator, images: int, channels: int, pixels: int) -> Case:
    x = normal(rng, images, channels, pixels)
    arguments = (x, Output(blocked(x, 0)), channels, pixels)
    return Case(arguments, (pixels, channels, images), (8, 8, 1))
