from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(n=11)
def stop_in_time(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    return Case([x, Output(2 * x), n], (n,), (8,))
