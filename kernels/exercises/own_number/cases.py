import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise


@exercise(n=8)
def own_number(rng: Generator, n: int) -> Case:
    return Case([Output(np.arange(n), np.int32, rtol=0, atol=0)], (n,), (1,))
