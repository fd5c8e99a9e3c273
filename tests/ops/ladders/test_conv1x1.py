from ops.cases import pick, sizes_up_to
from ops.ladder import Ladder, conv

from clkit import ops


class TestConv1X1(Ladder):
    op = ops.conv1x1
    large = (
        {"batch": 3, "channels": 70, "filters": 37, "height": 3, "width": 139},
        {"batch": 2, "channels": 33, "filters": 19, "height": 5, "width": 141, "stride": 2},
    )
    simulated = (
        {"batch": 1, "channels": 35, "filters": 9, "height": 1, "width": 67},
        {"stride": 2, "activation": "prelu"},
        {"channels": 12, "filters": 9, "height": 2, "width": 6},
    )

    def random(self, rng, dtype):
        sizes = sizes_up_to(rng, batch=3, channels=40, filters=20, height=5, width=20)
        return self.op.example(rng, dtype, **sizes) | {"stride": pick(rng, [1, 1, 1, 2, (1, 3)])}

    def judge(self, x, w, **rest):
        return conv(x, w[:, :, None, None], **rest)
