"""The float16 suites on a Hopper card, with only the instructions and the local memory of others.

    python scripts/without_hopper.py RESULTS.json

It shows what the mma.sync path can do beside a peer that still uses all of Hopper. It does not
predict the figures of another card.
"""

import sys
from dataclasses import replace

import clkit

if __name__ == "__main__":
    ampere = replace(clkit.current_device(), _compute_capability=(8, 0))
    suites = ["gemm-half", "transformer-half", "resnet18-half"]
    print(clkit.benchmark(suites, device=ampere, path=sys.argv[1]).markdown(cases=True))
