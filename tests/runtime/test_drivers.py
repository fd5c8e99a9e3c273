"""PoCL's threads are pinned only where that cannot crowd them onto some of the cores."""

import os
import sys

import pytest

from clkit.runtime.devices.drivers import spread_pocl_threads


@pytest.mark.parametrize(
    ("allowed", "environment", "pinned"),
    [
        (4, {}, "1"),
        (2, {}, None),
        (4, {"POCL_AFFINITY": "0"}, "0"),
        (4, {"POCL_MAX_PTHREAD_COUNT": "1"}, None),
    ],
)
def test_pinning(monkeypatch, allowed, environment, pinned):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        patch.setattr(os, "environ", settings := dict(environment))
        patch.setattr(os, "cpu_count", lambda: 4)
        patch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)), raising=False)
        spread_pocl_threads()
    assert settings.get("POCL_AFFINITY") == pinned
