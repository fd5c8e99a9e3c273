from numpy.random import Generator

from clkit.course.cases import Case, Output, Shared, exercise, normal


@exercise(Shared("global", 4), counted_at={"n": [100, 128]}, n=201)
def reverse_strided(rng: Generator, n: int) -> Case:
    x = normal(rng, n)
    return Case([x, Output(x[::-1]), n], (32,), (16,))
