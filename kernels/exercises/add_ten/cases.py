from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(n=8)
def add_ten(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    return Case([x, Output(x + 10)], (n,), (1,))
