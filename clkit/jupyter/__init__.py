"""What clkit adds to a notebook: the %%opencl magic, and short tracebacks."""

__all__: list[str] = []
