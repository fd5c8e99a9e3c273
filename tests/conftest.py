"""Fixtures for the whole suite. CLKIT_DEVICE chooses the device, as it does for users."""

import os
import platform
import sys
import tempfile
from collections import Counter

import pytest

import clkit


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    seen = Counter()
    for item in items:
        if quick := item.get_closest_marker("quick"):
            seen[test := item.nodeid.partition("[")[0]] += 1
            if seen[test] > quick.args[0]:
                item.add_marker("thorough")
        if "simulator" in getattr(item, "fixturenames", ()):
            item.add_marker("oclgrind")


def pytest_configure(config):
    # What a user has tuned must sway no test and no notebook, and they must not add to it.
    folder = tempfile.TemporaryDirectory(prefix="clkit-tuning-")
    os.environ["CLKIT_TUNING_DIR"] = folder.name
    config.add_cleanup(folder.cleanup)


@pytest.fixture(scope="session")
def device():
    return clkit.current_device()


@pytest.fixture(scope="session")
def simulator():
    """Oclgrind. Asking for it marks a test `oclgrind`."""
    from clkit.runtime.devices.selection import resolve

    try:
        return resolve("simulator")
    except clkit.DeviceError:
        if (sys.platform, platform.machine()) == ("linux", "x86_64"):
            raise  # It is a dependency here. To do without, pass -m "not oclgrind".
        pytest.skip("Oclgrind has no wheel for this system")
