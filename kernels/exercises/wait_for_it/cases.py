import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(Moves("x", 1), groups=3)
def wait_for_it(rng: Generator, groups: int) -> Case:
    x = normal(rng, 4 * groups)
    return Case([x, Output(x - np.repeat(x[::4], 4))], (x.size,), (4,))
