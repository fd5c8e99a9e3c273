"""Files from the Hugging Face hub, and the optional packages that read them."""

from importlib import import_module
from pathlib import Path
from typing import Any

from clkit.errors import Error
from clkit.measuring.progress import bar_class


class Absent(Error):
    """The hub answered, and the model has no such file."""


def download(model: str, name: str, advice: str, progress: bool | None = None) -> Path:
    """A file that is in the cache needs no connection."""
    hub = optional("huggingface_hub", advice)
    is_quiet = optional("huggingface_hub.utils").are_progress_bars_disabled()
    bar = bar_class(False if is_quiet else progress)
    try:
        if isinstance(cached := hub.try_to_load_from_cache(model, name), str):
            return Path(cached)
        return Path(hub.hf_hub_download(model, name, tqdm_class=bar))
    except Exception as error:  # The hub, its HTTP client and the disk each have their own.
        is_absent = type(error).__name__ in ("EntryNotFoundError", "RemoteEntryNotFoundError")
        kind = Absent if is_absent else Error
        raise kind(f"Cannot download {name}: {_reason(error)}. {advice}") from error


def optional(module: str, advice: str = "") -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise Error(
            f"A trained model needs {module.split('.')[0]}. In clkit's folder, run: "
            f"pip install '.[models]'. {advice}".strip()
        ) from None


def _reason(error: BaseException) -> str:
    """The hub puts one error of its own around a refusal, a proxy and a lost connection alike."""
    while error.__cause__:
        error = error.__cause__
    words = " ".join(str(error).strip().split("\n\n")[0].split()).rstrip(".")
    return f"{type(error).__name__}: {words}"
