"""The named suites: every distinct layer of its kind in some well-known networks."""

from collections.abc import Sequence
from functools import partial

from clkit import ops
from clkit.bench import cases, language
from clkit.bench.cases import Case, Suite, batches
from clkit.runtime.devices.device import Device

# Input channels, output channels, the input's side, and the stride if it is not 1.
_RESNET18 = (
    *((64, 64, 56), (128, 128, 28), (256, 256, 14), (512, 512, 7)),
    *((64, 128, 56, 2), (128, 256, 28, 2), (256, 512, 14, 2)),
)
_VGG16 = (
    *((3, 64, 224), (64, 64, 224), (64, 128, 112), (128, 128, 112), (128, 256, 56)),
    *((256, 256, 56), (256, 512, 28), (512, 512, 28), (512, 512, 14)),
)
_INCEPTION = (
    *((16, 32, 28), (32, 96, 28), (16, 48, 14), (24, 64, 14), (32, 64, 14), (32, 128, 14)),
    *((32, 128, 7), (48, 128, 7)),
    (48, 64, 35),  # from Inception v3; the others are GoogLeNet's
)
_RESNET50 = (
    *((64, 64, 56), (64, 256, 56), (256, 64, 56), (256, 128, 56)),
    *((128, 512, 28), (512, 128, 28), (512, 256, 28)),
    *((256, 1024, 14), (1024, 256, 14), (1024, 512, 14), (512, 2048, 7), (2048, 512, 7)),
    *((256, 512, 56, 2), (512, 1024, 28, 2), (1024, 2048, 14, 2)),
)
# The last layers of ResNet-18, MobileNetV2 and ResNet-50, and the last two of VGG-16.
_HEADS = (512, 1000), (1280, 1000), (2048, 1000), (4096, 4096), (4096, 1000)
# Channels, the input's side and the stride of each depthwise layer.
_MOBILENET_V2 = (
    *((32, 112, 1), (96, 112, 2), (144, 56, 1), (144, 56, 2), (192, 28, 1), (192, 28, 2)),
    *((384, 14, 1), (576, 14, 1), (576, 14, 2), (960, 7, 1)),
)
# Inputs and neurons of the layers in a block of BERT-base, and of Llama 2 7B.
_BERT = (768, 2304), (768, 768), (768, 3072), (3072, 768)
_LLAMA = (4096, 4096), (4096, 11008), (11008, 4096)


def _convolutions(
    window: int, layers: Sequence[tuple[int, ...]], device: Device, dtype: str = "float32"
) -> list[Case]:
    return [
        cases.convolution(batch, window, *layer, dtype=dtype)
        for batch in batches(device)
        for layer in layers
    ]


def _single(layers: Sequence[tuple[int, ...]]) -> list[Case]:
    """One image is little work for a GPU, so it is scored apart."""
    return [cases.convolution(1, 3, *layer)._replace(kind="3×3, one image") for layer in layers]


def _heads(device: Device) -> list[Case]:
    return [cases.linear(batch, *head) for batch in batches(device) for head in _HEADS]


def _gemm(device: Device, dtype: str = "float32") -> list[Case]:
    has_tensor_cores = dtype != "float32" and device.kind != "cpu"
    sides = 256, 512, 1024, 2048, 4096, *[8192] * has_tensor_cores
    return [cases.matmul(side, side, side, dtype) for side in sides]


def _depthwise(
    layers: Sequence[tuple[int, ...]], device: Device, dtype: str = "float32"
) -> list[Case]:
    return [
        cases.convolution(batch, 3, channels, channels, side, stride, dtype=dtype, depthwise=True)
        for batch in batches(device)
        for channels, side, stride in layers
    ]


def _transformer(device: Device) -> list[Case]:
    """Reading a prompt."""
    tokens = 128 if device.kind == "cpu" else 4096
    return [cases.linear(tokens, *layer, "float16") for layer in (*_BERT, *_LLAMA)]


def _decoding(device: Device) -> list[Case]:
    """Writing a token, for one text or several."""
    layers = *_BERT[2:], *_LLAMA
    packed = [cases.linear(rows, *layer, "float16") for rows in (1, 8) for layer in layers]
    return [*packed, *(cases.matmul(rows, 4096, 4096, "float16") for rows in (1, 4))]


def _rows(device: Device) -> list[Case]:
    elements = 2**24 if device.kind == "cpu" else 2**25
    operations = ops.softmax, ops.rms_norm, ops.layer_norm
    return [
        cases.by_row(op, elements // n, n, "float32") for op in operations for n in (1024, 8192)
    ]


def _attention(device: Device) -> list[Case]:
    heads, dtypes = (4, ["float32"]) if device.kind == "cpu" else (8, ["float32", "float16"])
    return [cases.attention(n, heads, dtype) for dtype in dtypes for n in (512, 1024, 2048, 4096)]


def _language(device: Device) -> list[Case]:
    formats = ["q8_0", "q4_0"] if device.kind == "cpu" else ["float16"]
    return [language.case(f, writing=w) for f in formats for w in (True, False)]


def _on_a_gpu(suite: Suite) -> Suite:
    return lambda device: () if device.kind == "cpu" else suite(device)


def _large(device: Device, side: int) -> tuple[int, ...]:
    """About 100 MB on a CPU and 200 MB on a GPU, in bytes at side 224 and in floats at 112."""
    return (8, 256, side, side) if device.kind == "cpu" else (32, 128, side, side)


def _pooling(device: Device) -> list[Case]:
    operations, shape = (ops.max_pool2d, ops.avg_pool2d), _large(device, 224)
    return [cases.pooling(op, shape, window, 2) for window in (3, 2) for op in operations]


def _transposes(device: Device) -> list[Case]:
    return [cases.transpose_pad(_large(device, 112)), cases.transpose_bias(_large(device, 112))]


def _unseen(device: Device) -> list[Case]:
    """Sizes that are in no other suite, to show whether the default rules generalise."""
    batch = 3 if device.kind == "cpu" else 24
    return [
        *_convolutions(3, ((96, 96, 35), (48, 192, 75), (384, 256, 13), (96, 192, 45, 2)), device),
        *_convolutions(5, ((64, 192, 27), (40, 80, 22)), device),
        *_convolutions(1, ((144, 40, 60), (672, 192, 19)), device),
        *_convolutions(1, ((320, 1280, 10), (192, 576, 24), (160, 96, 17)), device, "float16"),
        *(cases.matmul(*shape) for shape in ((1000, 1000, 1000), (1576, 3072, 768))),
        cases.linear(batch, 768, 3072),
        cases.pooling(ops.max_pool2d, (4 * batch, 192, 147, 147), 3, 2),
        *_depthwise(((72, 65, 1), (240, 33, 2), (672, 17, 1)), device),
        *_on_a_gpu(_unseen_on_a_gpu)(device),
    ]


def _unseen_on_a_gpu(device: Device) -> list[Case]:
    windows = (96, 96, 35), (48, 192, 75), (384, 256, 13), (96, 192, 45, 2)
    products = (1000, 1000, 1000), (1576, 3072, 768), (3000, 5120, 2560), (640, 2000, 7168)
    return [
        *_single(windows),
        *(case for kind in ("float16", "tf32") for case in _convolutions(3, windows, device, kind)),
        *(cases.matmul(*shape, kind) for kind in ("float16", "tf32") for shape in products),
        *_convolutions(1, ((288, 64, 35), (144, 40, 75)), device, "float16"),
        *(cases.linear(*shape, "float16") for shape in ((1, 2560, 6912), (3, 5120, 1280))),
    ]


def quick(device: Device) -> list[Case]:
    """A case or two from every family."""
    batch = batches(device)[-1]
    return [
        cases.convolution(batch, 3, 64, 64, 56),
        cases.convolution(batch, 3, 256, 256, 14),
        cases.convolution(batch, 5, 32, 96, 28),
        cases.convolution(batch, 1, 512, 128, 28),
        cases.convolution(batch, 1, 512, 128, 28, dtype="float16"),
        cases.matmul(1024, 1024, 1024),
        cases.linear(batch, 2048, 1000),
        *_pooling(device)[:2],
        *_transposes(device),
    ]


SUITES: dict[str, Suite] = {
    "resnet18": partial(_convolutions, 3, _RESNET18),
    "resnet18-half": partial(_convolutions, 3, _RESNET18, dtype="float16"),
    "resnet18-tf32": _on_a_gpu(partial(_convolutions, 3, _RESNET18, dtype="tf32")),
    "vgg16": partial(_convolutions, 3, _VGG16),
    "single": _on_a_gpu(lambda _: _single((*_RESNET18, *_VGG16))),
    "inception": partial(_convolutions, 5, _INCEPTION),
    "resnet50": partial(_convolutions, 1, _RESNET50),
    "resnet50-half": partial(_convolutions, 1, _RESNET50, dtype="float16"),
    "mobilenet": partial(_depthwise, _MOBILENET_V2),
    "mobilenet-half": partial(_depthwise, _MOBILENET_V2, dtype="float16"),
    "heads": _heads,
    "gemm": _gemm,
    "gemm-half": partial(_gemm, dtype="float16"),
    "gemm-tf32": _on_a_gpu(partial(_gemm, dtype="tf32")),
    "transformer-half": _transformer,
    "decoding-half": _decoding,
    "rows": _rows,
    "attention": _attention,
    "language": _language,
    "pooling": _pooling,
    "transposes": _transposes,
    "unseen": _unseen,
    "network": lambda device: [cases.resnet18(batch) for batch in batches(device)],
}
