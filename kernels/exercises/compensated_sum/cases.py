import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, SinglePrecision, exercise


@exercise(SinglePrecision(), rows=11, columns=1001)
def compensated_sum(rng: Generator, rows: int, columns: int) -> Case:
    # One term of each row is so large that adding any other to it changes nothing.
    x = rng.uniform(0.01, 0.03, (rows, columns)).astype(np.float32)
    x[range(rows), rng.integers(columns, size=rows)] = 1e6
    output = Output(x.sum(1, dtype=float), rtol=2e-7, atol=0)
    return Case([x, output, rows, columns], (rows,), (8,))
