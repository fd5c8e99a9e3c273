import pickle

import pytest

import clkit


@pytest.fixture(params=["worker", "in process", "interpreter", "trace"])
def run(request):
    """Each way to get a plan's result."""
    return {
        "worker": lambda plan: pickle.loads(pickle.dumps(plan)).run(),
        "in process": lambda plan: plan.run(isolated=False),
        "interpreter": lambda plan: plan.run("interpreter"),
        "trace": lambda plan: clkit.trace(plan).result(),
    }[request.param]
