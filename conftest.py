def pytest_collectstart(collector):
    # Lessons are stored without live explorers, and nbval knows only of their widgets.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("application/vnd.clkit.explorer+json",)
