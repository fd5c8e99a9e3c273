import os

# A lesson's text must not depend on whether its downloads are cached.
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"


def pytest_collectstart(collector):
    # Lessons are stored without live explorers, and nbval knows only of their widgets.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("application/vnd.clkit.explorer+json",)
