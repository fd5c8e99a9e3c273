from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=4, columns=5)
def addition_table(rng: Generator, rows: int, columns: int) -> Case:
    a, b = normal(rng, rows), normal(rng, columns)
    return Case([a, b, Output(a[:, None] + b), columns], (columns, rows), (1, 1))
