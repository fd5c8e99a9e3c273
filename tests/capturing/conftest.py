import pytest
from capturing.hosts import compiled


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    return compiled("awkward", tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    return compiled("planted", tmp_path_factory.mktemp("planted"))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
