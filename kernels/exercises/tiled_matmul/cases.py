from common import matmul
from numpy.random import Generator

from clkit.course.cases import Case, Moves, exercise


@exercise(
    Moves("a", 2),
    Moves("b", 2),
    counted_at={"rows": 16, "columns": [8, 16], "depth": [16, 24]},
    rows=19,
    columns=21,
    depth=27,
)
def tiled_matmul(rng: Generator, rows: int, columns: int, depth: int) -> Case:
    return matmul(rng, rows, columns, depth)
