import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(groups=3)
def minus_first(rng: Generator, groups: int) -> Case:
    x = normal(rng, 4 * groups)
    return Case([x, Output(x - np.repeat(x[::4], 4))], (x.size,), (4,))
