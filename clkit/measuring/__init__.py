"""Time plans: one, a sweep of many, against the roofline, or in search of the best options."""

__all__: list[str] = []
