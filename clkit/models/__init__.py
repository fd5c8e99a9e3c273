"""Whole networks, each as one plan."""

from clkit.models.llama.model import Llama
from clkit.models.llama.profiles import Stage, TokenProfile

__all__ = ["Llama", "Stage", "TokenProfile"]
