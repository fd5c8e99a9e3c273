"""JupyterLab from the built wheel, and Chromium at 1366×768. Every test here is a `browser` one."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest
from browser.lab import PATIENCE, Lab
from lab_server import running_lab
from playwright.sync_api import expect, sync_playwright

HERE = Path(__file__).parent
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # Draw cells that are out of sight.
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(HERE):
            item.add_marker("browser")


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """A folder in which the wheel is installed. Its dependencies are this environment's."""
    dist, folder = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", dist]
    subprocess.run(build, cwd=HERE.parents[1], check=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "--no-deps", "--target", folder, *dist.glob("*.whl")], check=True)
    return folder


@pytest.fixture(scope="session")
def server(installed, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (root := home / "work").mkdir()
    command = [sys.executable, "-m", "clkit", "lab", f"--notebook-dir={root}"]
    with running_lab(
        [*command, "--expose-app-in-browser"],
        home,
        PYTHONPATH=installed,
        JUPYTER_PATH=installed / "share/jupyter",
        JUPYTERLAB_SETTINGS_DIR=home / "settings",
        XDG_CACHE_HOME=platformdirs.user_cache_path(),  # Kernels that are already built.
        CLKIT_STATIC="",
    ) as running:
        assert running["hostname"] in ("localhost", "127.0.0.1") and running["token"]
        yield running


# Playwright holds the thread's event loop, which tests in other files need.
@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "This test needs Chromium on PATH: apt-get install chromium"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        expect.set_options(timeout=PATIENCE)
        yield it


@pytest.fixture
def page(chromium):
    """An empty tab. It starts no server."""
    with chromium.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        assert not [error for error in errors if "clkit" in error]


@pytest.fixture
def lab(server, page):
    """JupyterLab with fresh settings, and an empty folder."""
    root = Path(server["root_dir"])
    shutil.rmtree(settings := root.parent / "settings", ignore_errors=True)
    for plugin, values in SETTINGS.items():
        file = settings / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    lab = Lab(server, page, Path(tempfile.mkdtemp(dir=root)))
    yield lab
    lab.stop_kernels()
