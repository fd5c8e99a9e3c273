from common import G
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise, normal


@exercise(filters=37)
def filter_transform(rng: Generator, filters: int) -> Case:
    g = normal(rng, filters, 3, 3)
    return Case([g, Output((G @ g @ G.T).transpose(1, 2, 0)), filters], (filters,), (16,))
