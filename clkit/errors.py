"""Every error that clkit raises. A message names the thing, the wrong value and what to do."""

__all__ = [
    "ArgumentError",
    "BuildError",
    "BuildWarning",
    "DeviceError",
    "DeviceWarning",
    "Error",
    "KernelCrash",
    "KernelTimeout",
    "TuningWarning",
    "Unsupported",
]


class Error(Exception):
    """The base of every clkit error."""


class DeviceError(Error):
    """No device works, the one asked for does not, or the work does not fit on it."""


class BuildError(Error):
    """OpenCL source did not build. The message points at the line that its author wrote."""

    listing: object = None  # from a Kernel: its source, with the inactive branches dimmed


class ArgumentError(Error, ValueError):
    """An argument has the wrong type, shape or value."""


class Unsupported(Error):
    """The arguments are valid, but this variant or tool cannot handle them."""


class KernelCrash(Error):
    """A kernel brought its process down, or touched memory that is not its own."""


class KernelTimeout(Error):
    """A kernel ran past its time limit and was stopped.

    The interpreter also says which loop was running, and its variables in one work-item.
    """

    file: str | None = None
    line: int | None = None
    variables: dict[str, object] | None = None


# Each of these is also of a class that callers may be catching.


class UnknownName(ArgumentError, KeyError):
    __str__ = Exception.__str__  # A KeyError would put its message in quotes.


class MissingArgument(ArgumentError, TypeError):
    pass


class UnreadableArray(ArgumentError, RuntimeError):
    pass


class OutOfMemory(ArgumentError, MemoryError):
    pass


class LaunchRefused(ArgumentError, KernelCrash):
    """The launch is past one of the device's limits, so it never started."""


class WorkerLost(DeviceError, KernelCrash):
    """The worker failed for a reason that has nothing to do with the kernel."""


class BuildWarning(UserWarning):
    """The OpenCL compiler accepted the source but had something to say."""


class DeviceWarning(UserWarning):
    """The device in use is not the one a user would hope for."""


class TuningWarning(UserWarning):
    """A remembered result of tuning cannot be used, or a new one cannot be stored."""
