import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(n=8)
def differences(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    return Case([x, Output(np.diff(x, prepend=0))], (n,), (1,))
