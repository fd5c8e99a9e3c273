from ops.cases import pick, sizes_up_to
from ops.ladder import Ladder, conv

from clkit import ops


class TestConv2D(Ladder):
    op = ops.conv2d
    large = (
        {"batch": 3, "channels": 41, "filters": 70, "height": 29, "width": 37},
        {"batch": 1, "channels": 131, "filters": 133, "height": 7, "width": 5},
        {"batch": 2, "channels": 3, "filters": 37, "height": 31, "width": 45, "stride": 2},
    )
    simulated = (
        {"batch": 1, "channels": 19, "filters": 9, "height": 5, "width": 9, "activation": "prelu"},
        {"batch": 1, "channels": 3, "stride": 2, "activation": "prelu"},
        {"batch": 1, "channels": 4, "filters": 6, "groups": 2, "activation": "prelu"},
    )

    def random(self, rng, dtype):
        # Each window is a build or three for Winograd, so there are few of them.
        taps = pick(rng, [(3, 3), (3, 3), (3, 3), (1, 3)])
        sizes = sizes_up_to(rng, batch=3, filters=20, height=12, width=12)
        padding = tuple(rng.integers(0, 4, 2).tolist())
        for axis, length, margin in zip(("height", "width"), taps, padding, strict=True):
            sizes[axis] = max(sizes[axis], length - 2 * margin)
        arguments = self.op.example(rng, dtype, channels=pick(rng, [3, 8, 11, 17]), **sizes)
        arguments["w"] = arguments["w"][:, :, : taps[0], : taps[1]]
        return arguments | {"stride": pick(rng, [1, 1, 1, 2, (1, 3)]), "padding": padding}

    def judge(self, **arguments):
        return conv(**arguments)
