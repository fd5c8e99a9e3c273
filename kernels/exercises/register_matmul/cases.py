from dataclasses import replace

from common import matmul
from numpy.random import Generator

from clkit.course.cases import (
    Case,
    Moves,
    ceil_div,
    exercise,
)


@exercise(
    Moves("a", 4),
    Moves("b", 4),
    counted_at={"rows": 16, "columns": 16, "depth": [5, 16]},
    rows=19,
    columns=21,
    depth=13,
)
def register_matmul(rng: Generator, rows: int, columns: int, depth: int) -> Case:
    blocks = (ceil_div(columns, 4), ceil_div(rows, 4))
    return replace(matmul(rng, rows, columns, depth), items=blocks, group=(4, 4))
