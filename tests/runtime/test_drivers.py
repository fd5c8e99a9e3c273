"""Importing clkit changes nothing for others, and PoCL's threads are pinned all the same."""

import json
import os
import subprocess
import sys

import pytest

CODE = """
import json, os
before = dict(os.environ)
import clkit
device = clkit.current_device()
assert clkit.ops.matmul([[2]], [[3]], variant="naive") == 6
assert dict(os.environ) == before
threads = [os.sched_getaffinity(int(thread)) for thread in os.listdir("/proc/self/task")]
print(json.dumps(sorted(min(cores) for cores in threads if cores != os.sched_getaffinity(0))))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists a process's threads.")
@pytest.mark.parametrize("setting", [{}, {"POCL_AFFINITY": "0"}], ids=["default", "turned off"])
def test_pinning_leaves_the_environment_alone(device, setting):
    environment = {n: v for n, v in os.environ.items() if n != "POCL_AFFINITY"} | setting
    output = subprocess.check_output([sys.executable, "-c", CODE], env=environment)
    cores = sorted(os.sched_getaffinity(0))
    pins = device._is_pocl and not setting and device.compute_units == len(cores) > 1
    assert json.loads(output) == (cores if pins else [])
