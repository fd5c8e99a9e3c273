from ops.cases import sizes_up_to
from ops.ladder import Ladder, node

from clkit import ops


class TestMatmul(Ladder):
    op = ops.matmul
    large = ({"rows": 203, "columns": 301, "depth": 77}, {"rows": 7, "columns": 9, "depth": 4099})
    simulated = ({"rows": 9, "columns": 12, "depth": 36}, {"rows": 3, "columns": 5, "depth": 1030})

    def random(self, rng, dtype):
        return self.op.example(rng, dtype, **sizes_up_to(rng, rows=70, columns=70, depth=40))

    def judge(self, a, b):
        return node("MatMul", a, b)
