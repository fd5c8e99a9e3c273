"""Students get this file: their check makes its cases with it."""

from clkit.course.cases import Case, Moves, Output, exercise, normal


# The budget is that x is read once. n runs from 1 to 201.
@exercise(Moves("x", 1), n=201)
def case(rng, n):
    x = normal(rng, n)
    # The kernel's arguments, in order, and then the launch.
    return Case([x, Output(x * x), n], items=(n,), group=(64,))
