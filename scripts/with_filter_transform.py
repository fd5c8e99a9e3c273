"""The 3×3 suites with Winograd's filter transform inside the timed run, as it is for cuDNN.

    python scripts/with_filter_transform.py RESULTS.json

The transform is `ops.winograd_filter`, for the tile that the layer uses. Packing its result for
the tuned product is still not timed, since only the host does that.
"""

import sys
from functools import partial

import numpy as np

from clkit import ops
from clkit.bench.cases import Case, Job
from clkit.bench.runner import ROUNDS, run_cases, select
from clkit.runtime.builder import Builder
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.selection import current_device


def transforming(case: Case, device: Device) -> Job:
    job = case.prepare(device)
    if job.plan.executed_flops is None:  # The direct method has no transform.
        return job
    filters, channels = (job.plan.buffer(name).layout.shape[1] for name in ("output", "x"))
    w = np.random.default_rng(0).standard_normal((filters, channels, 3, 3), np.float32)
    tile = job.plan.launches[0].defines["TILE_X"]
    builder = Builder(device)
    builder.layer("transformed", ops.winograd_filter.plan(w, tile, device=device))
    builder.add(job.plan, {}, {})
    return job._replace(plan=builder.plan(job.plan.name))


def main() -> None:
    device = current_device()
    cases = [
        (suite, case._replace(prepare=partial(transforming, case)))
        for suite, case in select(["resnet18", "vgg16"], "", "tuned", device)
    ]
    command = "python scripts/with_filter_transform.py"
    *_, results = run_cases(cases, device, ROUNDS, command, sys.argv[1])
    print(results.markdown(cases=True))


if __name__ == "__main__":
    main()
