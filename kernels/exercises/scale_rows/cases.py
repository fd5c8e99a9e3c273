from numpy.random import Generator

from clkit.course.cases import Case, Coalesced, Output, exercise, normal


@exercise(Coalesced("x", "output"), rows=37, columns=75)
def scale_rows(rng: Generator, rows: int, columns: int) -> Case:
    x, scale = normal(rng, rows, columns), normal(rng, rows)
    return Case([x, scale, Output(x * scale[:, None]), rows, columns], (x.size,), (64,))
