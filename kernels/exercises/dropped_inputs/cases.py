from numpy.random import Generator

from clkit.course.cases import Case, Output, Vectors, exercise, normal


@exercise(
    Vectors("x"),
    Vectors("w"),
    counted_at={"batch": 2, "inputs": [16, 29], "neurons": 8},
    batch=3,
    inputs=29,
    neurons=11,
)
def dropped_inputs(rng: Generator, batch: int, inputs: int, neurons: int) -> Case:
    x, w = normal(rng, batch, inputs), normal(rng, neurons, inputs)
    return Case([x, w, Output(x.astype(float) @ w.T), inputs, neurons], (neurons, batch), (8, 1))
