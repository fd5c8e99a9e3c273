"""How clkit's own side is timed, and the copy that the memory-bound jobs are held against."""

from contextlib import ExitStack
from functools import cached_property, partial
from statistics import median

import numpy as np

from clkit import ops
from clkit._display import format_seconds
from clkit.bench.peers import pytorch
from clkit.bench.sides import Peer, Side, take_turns
from clkit.measuring.ceilings import copy_plans
from clkit.runtime.devices.device import Device
from clkit.runtime.executor import Executor, Run
from clkit.runtime.loaded import Loaded


class Clock(ExitStack):
    """Use it in a `with`: it keeps large buffers on the device."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device = device

    def run(self, loaded: Loaded) -> tuple[float, Run]:
        loaded.reset()
        if self.device.kind == "cpu":
            # The other libraries can only be timed by the host, launch and all. So is this.
            run = loaded._run_quietly()
            return run.wall_seconds, run
        # The copies push everything out of the cache, and keep the device busy until the host
        # has queued every launch.
        copy = self._copies[0]._open()
        assert isinstance(copy, Executor)
        for _ in range(2 + len(loaded.plan.launches) // 8):
            copy.enqueue()
        run = loaded._run_quietly()
        return run.seconds, run

    def copy_peers(self, traffic: int) -> list[Peer]:
        """The time to move so many bytes at the rate of a large copy."""

        def side(copy: Loaded) -> Side:
            share = traffic / sum(buffer.nbytes for buffer in copy.plan.buffers)
            return Side(lambda: share * self.run(copy)[0])

        return [Peer(copy.plan.name, "copy", partial(side, copy)) for copy in self._copies]

    def fixed_costs(self) -> str:
        """What this clock and PyTorch's each charge for next to no work. They need not agree."""
        x = np.ones((1, 1, 1, 1), np.float32)
        peer, *_ = pytorch.peers(self.device, "", lambda torch, x: torch.neg(x), x, formats=False)
        with ops.transpose_pad.plan(x, (1, 1), variant="naive", device=self.device).load() as tiny:
            sides = Side(lambda: self.run(tiny)[0]), peer.start()
            samples = take_turns(sides, 3, 0.02, sharing_cores=False)
        ours, theirs = (format_seconds(median(times)) for times in samples)
        return f"{ours} for clkit and {theirs} for PyTorch"

    @cached_property
    def _copies(self) -> list[Loaded]:
        return [self.enter_context(plan.load()) for plan in copy_plans(self.device)]
