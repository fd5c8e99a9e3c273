from numpy.random import Generator

from clkit.course.cases import Case, Output, Shared, exercise, normal


@exercise(Shared("global", 4), Shared("local", 12), rows=3, columns=101)
def row_maxima(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns) - 3
    return Case([x, Output(x.max(axis=1)), columns], (32 * rows,), (32,))
