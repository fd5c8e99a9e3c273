from numpy.random import Generator

from clkit.course.cases import Case, Output, ceil_div, exercise, normal


@exercise(rows=43, channels=5)
def overrun_rows(rng: Generator, rows: int, channels: int) -> Case:
    product, bias = normal(rng, rows, channels), normal(rng, channels)
    arguments = (product, bias, Output((product + bias).T), rows, channels)
    return Case(arguments, (ceil_div(rows, 4), channels), (8, 1))
