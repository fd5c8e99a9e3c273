"""The one table of OpenCL C's numeric types."""

import numpy as np

DTYPES: dict[str, np.dtype] = {
    "char": np.dtype("int8"),
    "uchar": np.dtype("uint8"),
    "short": np.dtype("int16"),
    "ushort": np.dtype("uint16"),
    "int": np.dtype("int32"),
    "uint": np.dtype("uint32"),
    "long": np.dtype("int64"),
    "ulong": np.dtype("uint64"),
    "half": np.dtype("float16"),
    "float": np.dtype("float32"),
    "double": np.dtype("float64"),
}
C_NAMES = {dtype: name for name, dtype in DTYPES.items()}
WIDTHS = ("", "2", "3", "4", "8", "16")  # what may follow a name


def stored_lanes(lanes: int) -> int:
    """A vector of three takes the room of four."""
    return 4 if lanes == 3 else lanes
