from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(filters=37)
def better_points(rng: Generator, filters: int) -> Case:
    from clkit import winograd  # SymPy is slow to import, and only this exercise needs it.

    g = normal(rng, filters, 3)
    want = winograd.derive(4, 3, [0, "2/3", "-2/3", "3/2", "-3/2"]).arrays()[1] @ g.T
    return Case([g, Output(want, rtol=2e-6, atol=2e-6), filters], (filters,), (16,))
