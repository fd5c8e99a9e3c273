from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(rows=13, columns=21)
def add_row(rng: Generator, rows: int, columns: int) -> Case:
    x, bias = normal(rng, rows, columns), normal(rng, columns)
    return Case([x, bias, Output(x + bias), rows, columns], (columns, rows), (8, 4))
