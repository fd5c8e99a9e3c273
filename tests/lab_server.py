"""Start `clkit lab` as a user would, and talk to it."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

from jupyter_server.serverapp import list_running_servers


@contextmanager
def running_lab(command, home, **variables):
    """The server's description, for a user whose home is `home`."""
    home.mkdir(exist_ok=True)
    runtime = home / "runtime"
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("JUPYTER", "PYTHONPATH"))}
    environment = inherited | {"HOME": str(home), "JUPYTER_RUNTIME_DIR": str(runtime)}
    environment |= {name: str(value) for name, value in variables.items()}
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # The usual extension manager searches the internet.
    options = ["--no-browser", "--port", str(port), "--LabApp.extension_manager=readonly"]
    with subprocess.Popen([*command, *options], env=environment, cwd=home) as process:
        try:
            deadline = time.monotonic() + 300
            # Jupyter writes this file a moment before it listens.
            while not (list(runtime.glob("jpserver-*-open.html")) and is_listening(port)):
                assert process.poll() is None and time.monotonic() < deadline, "it did not start"
                time.sleep(0.1)
            (server,) = list_running_servers(str(runtime))
            assert server["port"] == port
            yield server
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def listed_files(server, token):
    address = f"{server['url']}api/contents?token={token}"
    with build_opener(ProxyHandler({})).open(address, timeout=120) as reply:
        return {entry["name"] for entry in json.load(reply)["content"]}
