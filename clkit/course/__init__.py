"""What the lessons are made of: the exercises, photographs and ResNet-18."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clkit.course.photographs import photograph

if TYPE_CHECKING:
    from clkit.course import cases, exercises, resnet

__all__ = ["cases", "exercises", "photograph", "resnet"]


def __getattr__(name: str) -> Any:
    """These wait until they are used: importing the exercises adds a magic to the notebook."""
    if name in ("cases", "exercises", "resnet"):
        return import_module(f"clkit.course.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
