"""Which devices there are, which of them work, and what their drivers need."""
