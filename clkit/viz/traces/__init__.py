"""The figures of a trace."""

from clkit.viz.traces import footprint, listing, ownership, page, warp  # noqa: F401
