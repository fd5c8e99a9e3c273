from common import AT
from numpy.random import Generator

from clkit.course.cases import Case, Output, ceil_div, exercise, normal


@exercise(height=11, width=13)
def output_transform(rng: Generator, height: int, width: int) -> Case:
    rows, columns = ceil_div(height, 2), ceil_div(width, 2)
    products = normal(rng, 4, 4, rows * columns)
    tiles = (AT @ products.transpose(2, 0, 1) @ AT.T).reshape(rows, columns, 2, 2)
    want = tiles.transpose(0, 2, 1, 3).reshape(2 * rows, 2 * columns)[:height, :width]
    return Case([products, Output(want), height, width, rows, columns], (columns, rows), (4, 4))
