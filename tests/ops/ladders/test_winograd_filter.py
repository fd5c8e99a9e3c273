from ops.cases import pick, sizes_up_to
from ops.ladder import Ladder, node

from clkit import ops, winograd


class TestWinogradFilter(Ladder):
    op = ops.winograd_filter
    large = ({"filters": 70, "channels": 37},)

    def random(self, rng, dtype):
        height, width = pick(rng, [(3, 3), (1, 3)])
        return self.op.example(
            rng, dtype, height=height, width=width, **sizes_up_to(rng, filters=40, channels=9)
        )

    def judge(self, w, m):
        g = [winograd.derive(m, r).arrays()[1] if r > 1 else [[1.0]] for r in w.shape[2:]]
        planes = node("Einsum", g[0], w, g[1], equation="iy,ocyx,jx->ijco")
        return planes.reshape(-1, *planes.shape[2:])
