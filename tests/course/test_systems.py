"""The recipes of docs/systems.md, on real nbgrader and a real JupyterHub."""

import json
import os
import re
import shlex
import socket
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import nbformat
import pytest
from course.environments import environment_with
from exercises.handing_in import read_csv

from clkit.course.exercises.packs import find
from clkit.course.proving import new_exercise

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/systems.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """An environment of their own, on top of this one: they would add to its JupyterLab."""
    wanted = ["nbgrader==0.9.6", "jupyterhub==6.1.1", "-c", ROOT / "constraints.txt"]
    return environment_with(tmp_path_factory.mktemp("tools"), *wanted)


@pytest.fixture
def environment(tools, tmp_path):
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("JUPYTER", "XDG"))}
    path = os.pathsep.join([str(tools / "bin"), sysconfig.get_path("scripts"), ours["PATH"]])
    return ours | {"PATH": path, "HOME": str(tmp_path), "no_proxy": "127.0.0.1,localhost"}


def write_answer(path, name, code):
    notebook = nbformat.read(path, 4)
    (cell,) = (cell for cell in notebook.cells if cell.source.startswith(f"%%exercise {name}"))
    cell.source = f"%%exercise {name}\n{code}"
    nbformat.write(notebook, path)


def test_nbgrader_releases_collects_and_autogrades(environment, tmp_path):
    def run(line, folder):
        subprocess.run(shlex.split(line), cwd=folder, env=environment, check=True)

    answers = {"right": "solution", "slow": "wrong/reads_twice", "wrong": "wrong/no_guard"}
    for name in (*answers, "untried"):
        new_exercise(tmp_path / "week1", name)
    (exchange := tmp_path / "exchange").mkdir()
    for folder in (course := tmp_path / "course", student := tmp_path / "student"):
        folder.mkdir()
        (folder / "nbgrader_config.py").write_text(
            f"c.CourseDirectory.course_id = 'gpu'\nc.Exchange.root = {str(exchange)!r}\n"
        )
    lines = next(block for block in BLOCKS if "autograde week1" in block).splitlines()
    for line in lines[:3]:
        run(line, course)
    run("nbgrader fetch_assignment week1", student)
    assert not [p for p in student.rglob("*") if p.is_file() and "value * value" in p.read_text()]
    for name, file in answers.items():
        code = (tmp_path / "week1" / name / f"{file}.cl").read_text()
        write_answer(student / "week1/week1.ipynb", name, code)
    run("nbgrader submit week1", student)
    for line in lines[3:]:
        run(line, course)
    (row,) = read_csv(course / "grades.csv")
    assert (float(row["score"]), float(row["max_score"])) == (15, 40)

    run("clkit grade submitted --pack ../week1 --seed 1 -o ours.csv", course)
    (ours,) = read_csv(course / "ours-totals.csv")
    assert (ours["student"], ours["total"]) == (row["student_id"], "15")


def test_each_user_of_a_hub_has_their_own_course(environment, tools, tmp_path):
    proxy = ["npm", "install", "--silent", "--prefix", tools, "configurable-http-proxy@5.1.0"]
    subprocess.run(proxy, check=True)
    spare = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
    public, hub, control = (f"http://127.0.0.1:{one.getsockname()[1]}" for one in spare)
    for one in spare:
        one.close()
    token = os.urandom(16).hex()
    (tmp_path / "jupyterhub_config.py").write_text(f"""{BLOCKS[0]}
c.JupyterHub.bind_url, c.JupyterHub.hub_bind_url = {public!r}, {hub!r}
c.ConfigurableHTTPProxy.api_url = {control!r}
c.ConfigurableHTTPProxy.command = [{str(tools / "node_modules/.bin/configurable-http-proxy")!r}]
c.JupyterHub.authenticator_class, c.JupyterHub.spawner_class = "null", "simple"
c.Authenticator.allowed_users = {{"ada", "bo"}}
c.SimpleLocalProcessSpawner.home_dir_template = {str(tmp_path / "{username}")!r}
c.Spawner.args += ["--allow-root"]
c.JupyterHub.services = [{{"name": "test", "api_token": {token!r}}}]
scopes = ["admin:servers", "access:servers", "read:users"]
c.JupyterHub.load_roles = [{{"name": "test", "services": ["test"], "scopes": scopes}}]
""")

    def ask(path, method="GET"):
        request = Request(public + path, headers={"Authorization": f"token {token}"}, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=300) as reply:
            return json.loads(reply.read() or "null")

    def wait_for(is_ready):
        deadline = time.monotonic() + 300
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                if is_ready():
                    return
            time.sleep(0.3)
        pytest.fail("It did not start.")

    with subprocess.Popen([tools / "bin/jupyterhub"], cwd=tmp_path, env=environment) as server:
        try:
            wait_for(lambda: ask("/hub/api/users/ada"))
            for user in ("ada", "bo"):
                ask(f"/hub/api/users/{user}/server", "POST")
            wait_for(lambda: all(ask(f"/hub/api/users/{user}")["server"] for user in ("ada", "bo")))
            lesson = tmp_path / "ada/clkit-course/01_tour.ipynb"
            write_answer(lesson, "add_vectors", find("add_vectors").solution)
            assert "Continue with 1b." in ask("/user/ada/clkit/start")["text"]
            assert "Start with 1." in ask("/user/bo/clkit/start")["text"]
        finally:
            server.terminate()
