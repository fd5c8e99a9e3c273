from numpy.random import Generator

from clkit.course.cases import Case, Moves, Output, exercise, normal


@exercise(
    Moves("x", 2),
    counted_at={"batch": 3, "inputs": [16, 24], "neurons": [8, 16]},
    batch=3,
    inputs=27,
    neurons=21,
)
def shared_linear(rng: Generator, batch: int, inputs: int, neurons: int) -> Case:
    x, w = normal(rng, batch, inputs), normal(rng, inputs, neurons)
    return Case([x, w, Output(x.astype(float) @ w), inputs, neurons], (neurons, batch), (8, 1))
