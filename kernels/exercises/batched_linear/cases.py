from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, ceil_div, exercise, normal


@exercise(
    Moves("w", 2),
    counted_at={"batch": 8, "inputs": [11, 16], "neurons": [16, 32]},
    batch=11,
    inputs=13,
    neurons=21,
)
def batched_linear(rng: Generator, batch: int, inputs: int, neurons: int) -> Case:
    x, w = normal(rng, batch, inputs), normal(rng, inputs, neurons)
    arguments = (x, w, Output(x.astype(float) @ w), batch, inputs, neurons)
    return Case(arguments, (neurons, ceil_div(batch, 4)), (16, 1))
