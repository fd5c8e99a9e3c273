"""Students do not get this file: only `clkit grade` tries these cases. It may be deleted."""

from cases import case

from clkit.course.cases import Moves, exercise


@exercise(Moves("x", 1), n=[257, 1000])
def longer(rng, n):
    return case(rng, n)
