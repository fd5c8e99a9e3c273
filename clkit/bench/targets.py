"""What clkit's default kernels aim for, as a peer's time over their own."""

from typing import NamedTuple


class Target(NamedTuple):
    title: str
    kind: str  # of the cases that count
    means: dict[str, float]  # the least geometric mean, by kind of device
    floors: dict[str, float] | None = None  # the least for any one layer
    error: float | None = None  # the largest relative error
    library: str | None = None  # the peer, if not simply the fastest


TARGETS = (
    Target("3×3 convolution", "3×3", {"cpu": 1.7, "gpu": 2.0}, {"cpu": 0.9, "gpu": 1.0}, 1e-5),
    Target("3×3 against PyTorch", "3×3", {"cpu": 2.0}, library="PyTorch"),
    Target("3×3 against CLBlast", "3×3", {}, library="CLBlast"),
    Target("3×3 convolution, one image", "3×3, one image", {"gpu": 1.6}, {"gpu": 0.9}, 1e-5),
    Target("5×5 convolution", "5×5", {"cpu": 2.0, "gpu": 1.2}, error=2e-5),
    Target("GEMM", "GEMM", {"cpu": 0.95, "gpu": 0.9}),
    Target("GEMM against CLBlast", "GEMM", {}, library="CLBlast"),
    Target("1×1 convolution", "1×1", {"cpu": 1.0, "gpu": 0.9}),
    Target("fully connected", "linear", {"cpu": 0.9, "gpu": 0.9}),
    Target("1×1 convolution, float16", "1×1 float16", {"cpu": 0.9, "gpu": 0.85}, {"gpu": 0.6}),
    Target("3×3 convolution, float16", "3×3 float16", {"gpu": 0.7}),
    Target("GEMM, float16", "GEMM float16", {"gpu": 0.7}),
    Target("fully connected, float16", "linear float16", {"gpu": 0.7}),
    Target("matrix-vector, float16", "matrix-vector float16", {"gpu": 1.0}),
    Target("3×3 convolution, TF32", "3×3 TF32", {"gpu": 1.0}),
    Target("GEMM, TF32", "GEMM TF32", {"gpu": 0.6}),
    Target("depthwise 3×3", "depthwise 3×3", {"cpu": 1.0, "gpu": 1.0}),
    Target("depthwise 3×3, float16", "depthwise 3×3 float16", {"gpu": 1.0}),
    Target("softmax and norms, against a copy", "rows", {"gpu": 0.8}),
    Target("attention", "attention", {"cpu": 1.0}),
    Target("attention, float16", "attention float16", {"gpu": 0.5}),
    Target("a token against llama.cpp", "token", {"cpu": 1.0}, {"cpu": 1.0}, library="llama.cpp"),
    Target("a prompt against llama.cpp", "prompt", {"cpu": 1.0}, {"cpu": 1.0}, library="llama.cpp"),
    Target("a token against transformers", "token", {"gpu": 2.0}, library="transformers"),
    Target("a prompt against transformers", "prompt", {}, library="transformers"),
    Target("int8 pooling, against a copy", "pooling", {"cpu": 0.7, "gpu": 0.8}),
    Target("transpose_pad, against a copy", "transpose_pad", {"cpu": 0.7, "gpu": 0.8}),
    Target("transpose_bias, against a copy", "transpose_bias", {"cpu": 0.7, "gpu": 0.8}),
    Target("ResNet-18 against onnxruntime", "network", {"cpu": 1.2}, library="onnxruntime"),
    Target("ResNet-18 against PyTorch", "network", {"gpu": 1.2}, library="PyTorch"),
)
