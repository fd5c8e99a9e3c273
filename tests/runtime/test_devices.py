"""Choosing a device."""

import pytest
from runtime.kernels import assert_a_kernel_runs, floats, kernel

import clkit
from clkit.runtime.devices import selection


@pytest.fixture(autouse=True)
def keep_the_choice(device, monkeypatch):
    monkeypatch.setattr(selection, "_chosen", device)
    monkeypatch.delenv("CLKIT_DEVICE", raising=False)


def test_the_list_is_best_first_and_marks_the_one_in_use(device):
    found = clkit.devices()
    kinds = [one.kind for one in found]
    assert kinds == sorted(kinds, key=["gpu", "cpu", "simulator"].index)
    assert len(set(found)) == len(found)
    assert device in found
    assert repr(found).count("in use") == found._repr_html_().count("in use") == 1
    assert clkit.use() == found[0]


def test_every_way_to_name_a_device(device):
    for name in (device, device.cl, str(device), f" {str(device).upper()} "):
        assert clkit.use(name) == clkit.current_device() == device
    assert clkit.use(device.kind).kind == device.kind


def test_a_device_that_is_not_there_lists_those_that_are(device, monkeypatch):
    with pytest.raises(clkit.DeviceError, match="'abacus'") as caught:
        clkit.use("abacus")
    assert device.name in str(caught.value)
    with pytest.raises(clkit.ArgumentError, match="device is 0"):
        clkit.use(0)
    monkeypatch.setenv("CLKIT_DEVICE", "abacus")
    with pytest.raises(clkit.DeviceError, match="CLKIT_DEVICE is set to 'abacus'"):
        clkit.use()
    assert clkit.current_device() == device


def test_the_simulator_is_never_taken_for_a_gpu_or_a_cpu(simulator, monkeypatch):
    monkeypatch.setattr(selection, "listed_devices", lambda: [simulator])
    for kind in ("gpu", "cpu"):
        with pytest.raises(clkit.DeviceError, match="No OpenCL device matches"):
            clkit.use(kind)


def test_the_simulator_is_the_last_resort_with_a_notice(simulator, monkeypatch):
    monkeypatch.setattr(selection, "_fault", lambda one: None if one == simulator else "fails: x")
    with pytest.warns(clkit.DeviceWarning, match=r"(?s)Only the Oclgrind simulator.*fails: x"):
        assert clkit.use() == simulator
    assert set(clkit.devices().broken.values()) <= {"fails: x"}


def test_a_kernel_follows_the_choice(simulator, monkeypatch):
    kernel("scale")
    monkeypatch.setenv("CLKIT_DEVICE", "oclgrind")
    assert clkit.use() == simulator
    assert_a_kernel_runs()
    with pytest.raises(clkit.KernelCrash, match=r"Oclgrind.*index 4 of `x`"):
        kernel("scale")(floats(1, 2, 3, 4), floats(0, 0, 0, 0, 0), 2, global_size=5)


def test_a_program_with_constants_does_not_confuse_the_simulators_names(simulator):
    clkit.use(simulator)
    source = "constant int two[] = {1, 2}; kernel void f(global float *y) { y[two[(int)*y]] = 0; }"
    with pytest.raises(clkit.KernelCrash, match="index 2 of `y`"):
        clkit.Kernel(source)(floats(1, 1), global_size=1)


def test_no_device_at_all_says_what_to_install(monkeypatch):
    monkeypatch.setattr(selection, "listed_devices", list)
    monkeypatch.setattr(selection, "_chosen", None)
    with pytest.warns(clkit.DeviceWarning, match="To get a CPU device, run: "):
        assert clkit.use().kind == "interpreter"
