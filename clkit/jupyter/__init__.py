"""What clkit adds to a notebook: %%opencl, short tracebacks and a JupyterLab extension."""

__all__: list[str] = []
