import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """A lesson's kernel starts here. It shows what the stored lesson does: stills, and no bars."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setenv("CLKIT_STATIC", "1")
        return (yield)
