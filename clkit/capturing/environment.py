"""What a program needs in order to be captured: the layer, a loader that takes it, and a device."""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from clkit._folders import replacing
from clkit.capturing.choices import Choice
from clkit.errors import Unsupported
from clkit.runtime.devices.drivers import ADDED_DRIVER, WHEEL_DRIVERS

_SOURCES = Path(__file__).parent / "layer"
_FLAGS = "-O2 -shared -fPIC -pthread -fvisibility=hidden -Wl,-Bsymbolic -Wl,-z,nodelete"
# It prints what a program would find: platforms, GPUs, and whether the loader took the layer.
_PROBE = """
import ctypes as c, sys
loader, platforms, count = c.CDLL("libOpenCL.so.1"), (c.c_void_p * 64)(), c.c_uint()
loader.clGetPlatformIDs(64, platforms, c.byref(count))
def has(kind, platform, found=c.byref(c.c_uint())):
    return not loader.clGetDeviceIDs(c.c_void_p(platform), c.c_uint64(kind), 0, None, found)
listed = platforms[: count.value]
print(sum(has(15, p) for p in listed), sum(has(4, p) for p in listed))
print(int(sys.argv[1].encode() in open("/proc/self/maps", "rb").read()))
"""


def environment(file: Path, choice: Choice) -> tuple[dict[str, str], list[str]]:
    """The variables that send launches to `file` whenever it exists, and words for what is lent."""
    if sys.platform != "linux":
        raise Unsupported(
            "Capturing a whole program needs Linux. In Python, `with clkit.capture()` works here."
        )
    layer = _built_layer()
    others = [one for one in os.environ.get("OPENCL_LAYERS", "").split(":") if one]
    variables = {
        "OPENCL_LAYERS": ":".join(dict.fromkeys([*others, str(layer)])),
        "CLKIT_CAPTURE_FILE": str(file.absolute()),
        "CLKIT_CAPTURE_KERNELS": " ".join(choice.kernels),
        "CLKIT_CAPTURE_COUNT": str(choice.count),
        "CLKIT_CAPTURE_ALIKE": str(choice.alike),
        "CLKIT_CAPTURE_LIMIT": str(choice.limit),
        "CLKIT_CAPTURE_RESULTS": str(int(choice.results)),
        # A binary from one of these caches would have no source.
        "PYOPENCL_NO_CACHE": "1",
        "OPENCV_OPENCL_CACHE_ENABLE": "0",
    }
    probe = [sys.executable, "-I", "-S", "-c", _PROBE, layer.name]
    said = subprocess.run(probe, env=os.environ | variables, capture_output=True)
    devices, gpus, has_layers = (0, 0, 0) if said.returncode else map(int, said.stdout.split()[-3:])
    if not gpus:  # OpenCV would pass over a CPU.
        variables["OPENCV_OPENCL_DEVICE"] = os.environ.get("OPENCV_OPENCL_DEVICE", ":CPU:")
    if devices and has_layers:
        return variables, []

    if not (loader := next(WHEEL_DRIVERS.glob("libOpenCL*"), None)):
        lack = "takes layers, as ocl-icd 2.3 does" if devices else "has a device"
        return variables, [f"This system has no libOpenCL.so.1 that {lack}."]
    driver = ADDED_DRIVER if ADDED_DRIVER.exists() else WHEEL_DRIVERS / "pocl.icd"
    lends = not devices and driver.exists()
    folder = _lent(loader, WHEEL_DRIVERS / driver.read_text("utf-8").strip() if lends else None)
    variables |= {
        "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".removesuffix(":"),
        "OPENCV_OPENCL_RUNTIME": os.environ.get("OPENCV_OPENCL_RUNTIME", f"{folder}/libOpenCL.so"),
        "CLKIT_DRIVERS": str(folder),
    }
    return variables, ["The system has no OpenCL device, so clkit lent its PoCL."] * lends


def _built_layer() -> Path:
    sources = [source.read_bytes() for source in sorted(_SOURCES.iterdir())]
    layer = _cached("layer", _FLAGS, platform.machine(), platform.libc_ver(), sources)
    if layer.exists():
        return layer
    compiler = shlex.split(os.environ.get("CC", "").strip() or "cc")
    if not shutil.which(compiler[0]):
        raise Unsupported(
            f"Capturing a program needs a C compiler, once, and there is no `{compiler[0]}`. "
            "Install one, as in `sudo apt-get install gcc libc6-dev`, or name it in CC."
        )
    with _writing(layer) as partial:
        command = [*compiler, *_FLAGS.split(), str(_SOURCES / "layer.c"), "-o", str(partial)]
        built = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if built.returncode:
            raise Unsupported(
                f"`{compiler[0]}` could not build the layer that captures a program. It needs "
                f"the C library's headers, as in libc6-dev. It said:\n{built.stderr[-2000:]}"
            )
    return layer


def _lent(loader: Path, driver: Path | None) -> Path:
    """A folder with a copy of pyopencl's loader, which lists the system's drivers and this one.

    The original also lists those in $PYOPENCL_HOME/.libs, where the slow simulator comes first.
    The copy reads another variable and has the usual name, so pyopencl sees no change.
    """
    folder = _cached("loader", loader, driver)
    if not (folder / "libOpenCL.so").exists():
        name, code = loader.name.encode(), loader.read_bytes()
        code = code.replace(b"PYOPENCL_HOME", b"CLKIT_DRIVERS")
        code = code.replace(name, b"libOpenCL.so.1".ljust(len(name), b"\0"))
        files = {".libs/lent.icd": os.fsencode(driver)} if driver else {}
        for file, contents in (files | {"libOpenCL.so.1": code}).items():
            with _writing(folder / file) as partial:
                partial.write_bytes(contents)
        with suppress(FileExistsError):
            (folder / "libOpenCL.so").symlink_to("libOpenCL.so.1")
    return folder


def _cached(name: str, *facts: object) -> Path:
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    return user_cache_path("clkit") / f"{name}-{digest}"


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            yield partial
    except OSError as error:
        raise Unsupported(
            f"Cannot write {path}: {error.strerror}. Set XDG_CACHE_HOME to a folder that can be."
        ) from None
