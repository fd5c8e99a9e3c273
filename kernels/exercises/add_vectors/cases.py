from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(n=201)
def add_vectors(rng: Generator, n: int) -> Case:
    a, b = normal(rng, n), normal(rng, n)
    return Case([a, b, Output(a + b), n], (n,), (64,))
