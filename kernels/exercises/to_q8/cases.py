import numpy as np
from numpy.random import Generator

from clkit.course.cases import Case, Output, exercise


@exercise(blocks=3)
def to_q8(rng: Generator, blocks: int) -> Case:
    # No weight lies near the middle of two levels, where either would be right.
    levels = rng.integers(-126, 127, (blocks, 8))
    levels[:, 0] = -127
    noise = rng.uniform(-0.4, 0.4, (blocks, 8)) * (np.arange(8) > 0)
    scales = rng.uniform(0.005, 0.02, blocks)
    w = ((levels + noise) * scales[:, None]).astype(np.float32)
    return Case([w, Output(scales), Output(levels, np.int8, rtol=0, atol=0)], (blocks,), (1,))
