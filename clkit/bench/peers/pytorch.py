"""PyTorch as a peer: its own kernels on a CPU, and cuDNN and cuBLAS on an NVIDIA GPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from clkit.bench.sides import Peer, Side, on_host_clock
from clkit.errors import Error
from clkit.measuring.ceilings import GPU_COPY_BYTES
from clkit.runtime.devices.device import Device


def has_cuda(device: Device) -> bool:
    return bool(device._is_nvidia and find_spec("torch") and _torch().cuda.is_available())


def peers(
    device: Device,
    name: str,
    forward: Callable[..., Any],
    *arrays: np.ndarray,
    formats: bool = True,
) -> list[Peer]:
    """Time `forward(torch, *tensors)`, with `formats` in NCHW and in channels-last.

    Changing format is not charged. On a GPU, float32 is strict, with TF32 beside it.
    """
    if not find_spec("torch"):
        return []
    cuda = has_cuda(device)

    def start(channels_last: bool, tf32: bool) -> Side:
        tensors = [_tensor(array, channels_last, cuda) for array in arrays]
        compute = partial(forward, _torch(), *tensors)
        return _on_device_clock(compute, tf32) if cuda else on_host_clock(compute, _to_numpy)

    layouts = {" NCHW": False, " channels-last": True} if formats else {"": False}
    modes = {"": False, " TF32": True} if cuda and arrays[0].dtype == np.float32 else {"": False}
    return [
        Peer(name + layout + mode, "PyTorch", partial(start, channels_last, tf32), beside=tf32)
        for mode, tf32 in modes.items()
        for layout, channels_last in layouts.items()
    ]


def prepacked_convolution(
    x: np.ndarray, w: np.ndarray, stride: int, padding: int, groups: int
) -> list[Peer]:
    """What torch.compile calls on a CPU. Plain conv2d rearranges its weights in every call."""
    if not (find_spec("torch") and _torch().backends.mkldnn.is_available()):
        return []

    def start() -> Side:
        onednn, geometry = _torch().ops.mkldnn, ([padding] * 2, [stride] * 2, [1, 1], groups)
        images, weights = (_tensor(array, True, False) for array in (x, w))
        packed = onednn._reorder_convolution_weight(weights, *geometry, list(x.shape))
        arguments: Any = images, packed, None, *geometry, "none", [], ""
        return on_host_clock(partial(onednn._convolution_pointwise.default, *arguments), _to_numpy)

    return [Peer("PyTorch prepacked", "PyTorch", start)]


def versions(device: Device) -> dict[str, str]:
    if not find_spec("torch"):
        return {}
    torch = _torch()
    if has_cuda(device):
        cuda = f"{torch.version.cuda} on {torch.cuda.get_device_name()}"
        return {"CUDA": cuda, "cuDNN": str(torch.backends.cudnn.version())}
    return {"PyTorch threads": str(torch.get_num_threads())}


def _torch() -> Any:
    return import_module("torch")


def _tensor(array: np.ndarray, channels_last: bool, cuda: bool) -> Any:
    torch = _torch()
    # A copy, so that the memory is aligned as PyTorch likes it.
    tensor = torch.from_numpy(array).to("cuda" if cuda else "cpu", copy=True)
    if channels_last and tensor.ndim == 4:
        return tensor.to(memory_format=torch.channels_last)
    return tensor


def _to_numpy(tensor: Any) -> np.ndarray:
    return tensor.cpu().numpy()


def _on_device_clock(compute: Callable[[], Any], tf32: bool) -> Side:
    """Timed as clkit's side is: by events, queued behind copies that empty the cache."""
    torch, copies = _torch(), 2

    def run() -> float:
        nonlocal copies
        while copies <= 1024:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            with _autotuned(tf32):
                source, target = _large_tensors()
                for _ in range(copies):
                    torch.neg(source, out=target)
                start.record()
                compute()
                end.record()
                host_was_ahead = not start.query()
            end.synchronize()
            if host_was_ahead:
                copies = max(2, copies - 1)
                return float(start.elapsed_time(end)) / 1e3
            copies *= 2
        raise Error("PyTorch waits for the GPU, so it cannot be timed without the host's gaps.")

    def result(index: Any) -> np.ndarray:
        with _autotuned(tf32):
            return _to_numpy(compute()[index])

    return Side(run, result)


@cache
def _large_tensors() -> tuple[Any, Any]:
    source = _torch().randn(GPU_COPY_BYTES // 4, device="cuda")
    return source, source.clone()


@contextmanager
def _autotuned(tf32: bool) -> Iterator[None]:
    cudnn, cublas = _torch().backends.cudnn, _torch().backends.cuda.matmul
    before = cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32
    cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32 = True, tf32, tf32
    try:
        yield
    finally:
        cudnn.benchmark, cudnn.allow_tf32, cublas.allow_tf32 = before
