from ops.cases import sizes_up_to
from ops.ladder import Ladder, finish, node

from clkit import ops


class TestLinear(Ladder):
    op = ops.linear
    large = (
        {"batch": 71, "inputs": 203, "neurons": 141},
        {"batch": 1, "inputs": 2051, "neurons": 77},
    )
    simulated = ({"batch": 1, "activation": "prelu"},)

    def random(self, rng, dtype):
        return self.op.example(rng, dtype, **sizes_up_to(rng, batch=40, inputs=40, neurons=40))

    def judge(self, x, w, **end):
        return finish(node("Gemm", x, w, transB=1), **end)
