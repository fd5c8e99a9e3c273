from common import matmul
from numpy.random import Generator

from clkit.course.cases import Case, exercise


@exercise(rows=19, columns=21, depth=13)
def naive_matmul(rng: Generator, rows: int, columns: int, depth: int) -> Case:
    return matmul(rng, rows, columns, depth)
