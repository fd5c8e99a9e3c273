"""Real layers, timed beside other libraries."""

__all__: list[str] = []
