"""Functions of integers."""

import numpy as np

from clkit.interpreter.builtins.tables import Builder, elementwise, rows
from clkit.interpreter.lanes import Value
from clkit.interpreter.operators import Operation


def _bits(x: Value) -> int:
    return 8 * x.dtype.itemsize


def _unsigned(x: Value) -> Value:
    return x.view(f"u{x.dtype.itemsize}")


def _exactly(function: Operation, *, saturated: bool = False) -> Operation:
    """Compute with no overflow: in Python's own integers, where 64 bits might not do."""

    def apply(*values: Value) -> Value:
        dtype = values[0].dtype
        wide = (np.atleast_1d(x).astype(object if _bits(x) > 16 else np.int64) for x in values)
        result = function(_bits(values[0]), *wide)
        if saturated:
            result = np.clip(result, int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
        return result.astype(dtype).reshape(np.broadcast(*values).shape)[()]

    return apply


def _leading_zeros(x: Value) -> Value:
    smeared = _unsigned(x)
    for power in range(_bits(x).bit_length() - 1):
        smeared = smeared | smeared >> (1 << power)
    return np.bitwise_count(~smeared)


def _rotate(x: Value, count: Value) -> Value:
    x, count, last = _unsigned(x), _unsigned(count), _bits(x) - 1
    return x << (count & last) | x >> (-count & last)


def _upsample(high: Value, low: Value) -> Value:
    wide = np.dtype(f"u{2 * high.dtype.itemsize}").type
    return wide(_unsigned(high)) << _bits(high) | wide(low)


_high_half = _exactly(lambda bits, x, y: x * y >> bits)

FUNCTIONS: dict[str, Builder] = rows(
    {
        "abs": np.abs,
        "abs_diff": lambda x, y: np.maximum(x, y) - np.minimum(x, y),
        "add_sat": _exactly(lambda bits, x, y: x + y, saturated=True),
        "sub_sat": _exactly(lambda bits, x, y: x - y, saturated=True),
        "mad_sat": _exactly(lambda bits, x, y, z: x * y + z, saturated=True),
        "hadd": lambda x, y: (x >> 1) + (y >> 1) + (x & y & 1),
        "rhadd": lambda x, y: (x >> 1) + (y >> 1) + ((x | y) & 1),
        "max": np.maximum,
        "min": np.minimum,
        "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
        "clz": _leading_zeros,
        "ctz": lambda x: np.bitwise_count(_unsigned(~x & x - 1)),
        "popcount": lambda x: np.bitwise_count(_unsigned(x)),
        "mul_hi": _high_half,
        "mad_hi": lambda x, y, z: _high_half(x, y) + z,
        "mul24": np.multiply,
        "mad24": lambda x, y, z: x * y + z,
        "rotate": _rotate,
        "upsample": _upsample,
        "__builtin_expect": lambda x, expected: x,
    },
    elementwise,
)
