"""pyopencl's own kernels: elementwise, reductions, a gather and a scan. It saves each result."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
import pyopencl.clmath

platform = next(p for p in cl.get_platforms() if p.name != "Oclgrind")
queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
values = np.random.default_rng(0).integers(-9, 10, (2, 3001)).astype("float32")
x, y = (arrays.to_device(queue, row) for row in values)
places = arrays.arange(queue, 0, 3001, 7, dtype="int32")
results = {
    "mixed": 2 * x + y,
    "sliced": x[5:900] * y[7:902],
    "absolute": cl.clmath.fabs(x),
    "complex": x * np.complex64(1 + 2j),
    "sum": arrays.sum(x),
    "dot": arrays.dot(x, y),
    "long sum": arrays.sum(arrays.concatenate([x, y, x])),
    "largest": arrays.max(y),
    "taken": arrays.take(x, places),
    "running": arrays.cumsum(x),
}
np.savez(sys.argv[1], **{name: result.get() for name, result in results.items()})
