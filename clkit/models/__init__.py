"""Whole networks, each as one plan."""

__all__: list[str] = []
