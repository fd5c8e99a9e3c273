"""Images and samplers, in a `with` block and under the layer."""

import sys

import pyopencl as cl
import pytest
from capturing.hosts import PROGRAMS, assert_replays, command, needs_linux
from capturing.programs import images

import clkit


def test_in_a_block(device):
    with clkit.capture() as captured:
        pixels, numbers = images.launch(cl.CommandQueue(cl.Context([device.cl])))
    gather, over = captured.plans
    assert gather.launches[0].arguments[5] == clkit.Sampler("repeat", normalized=True)
    assert gather.buffer("volume").contents.shape == (2, 2, 4, 4)
    assert [buffer.name for buffer in over.buffers] == ["numbers"]
    for where in device, "interpreter":
        assert (gather.run(where)["result"] == pixels).all()
        assert (over.run(where)["numbers"] == numbers).all() and numbers[33] == 5
    assert captured.sanitize().passed

    packed = captured.launches[0].shaped(result=clkit.Layout("nh|Cw|4c", (1, 8, 2, 2)))
    assert packed.run()["result"][0, 5, 1, 0] == pixels[1, 2, 1]


@needs_linux
@pytest.mark.thorough
def test_under_the_layer(capfd):
    assert (
        command(capfd, "capture", "-o", "kept", sys.executable, PROGRAMS / "images.py").status == 0
    )
    captured = clkit.Capture.load("kept")
    assert [len(plan.buffers) for plan in captured.plans] == [6, 1]
    assert_replays(captured.launches)
