from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=4, columns=5)
def row_totals(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns)
    return Case([x, Output(x.sum(axis=1, dtype=float)), columns], (rows,), (1,))
