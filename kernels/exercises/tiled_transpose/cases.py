from numpy.random import Generator

from clkit.course.cases import Case, Coalesced, ConflictFree, Output, ceil_div, exercise, normal


@exercise(
    Coalesced(),
    ConflictFree(),
    counted_at={"rows": [32, 64], "columns": [40, 64]},
    rows=69,
    columns=75,
)
def tiled_transpose(rng: Generator, rows: int, columns: int) -> Case:
    x = normal(rng, rows, columns)
    return Case([x, Output(x.T), rows, columns], (columns, ceil_div(rows, 32) * 8), (32, 8))
