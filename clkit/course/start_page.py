"""The start page, as an extension of Jupyter's server. clkit's JupyterLab extension shows it.

It is made anew for each request, so no file of it can go stale.
"""

import asyncio
import os
import subprocess
import sys
import threading
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado.web import authenticated

from clkit._folders import python_path
from clkit.course.progress import Lesson, Progress, holds_a_course, read_progress
from clkit.errors import Error

_SIGNS = {"done": "✓", "started": "◐", "not started": "○"}
_ASK_FOR_DEVICE = "from clkit.course.progress import describe_device as d; print(d())"
_reading = threading.Lock()


def page(progress: Progress) -> str:
    """Its classes are styled by the JupyterLab extension, which also fills in the device."""
    parts = [f"<h1>{escape(progress.title)}</h1><p>{escape(progress.about)}</p>"]
    button = ""
    if lesson := progress.next:
        is_new = all(one.state == "not started" for one in progress.lessons)
        words = f"{'Start with' if is_new else 'Continue with'} {lesson.title}"
        button = _link(lesson, words, "clkit-continue")
    parts.append(f'<p class="clkit-next">{button}<span>{progress.summary}</span></p>')
    parts.append('<p class="clkit-device"></p><div class="clkit-tracks">')
    for track, lessons in groupby(progress.lessons, key=lambda lesson: lesson.track):
        rows = "".join(map(_row, lessons))
        parts.append(f"<section><h2>{escape(track)}</h2><ul>{rows}</ul></section>")
    parts.append(
        '</div><p class="clkit-small">This page is worked out from the notebooks saved in '
        f"{escape(str(progress.folder))}. <code>clkit progress</code> prints the same.</p>"
    )
    return "".join(parts)


def _row(lesson: Lesson) -> str:
    title = escape(lesson.title) if lesson.problem else _link(lesson, lesson.title)
    each = "\n".join(f"{name}: {reason}" for name, reason in lesson.verdicts.items())
    words = lesson.problem or lesson.detail or lesson.state
    if lesson.state == "not started" and not lesson.problem:
        words = lesson.state
    return (
        f'<li data-state="{lesson.state}"><span role="img" aria-label="{lesson.state}">'
        f"{_SIGNS[lesson.state]}</span><span>{title}</span>"
        f'<span class="clkit-small" title="{escape(each)}">{escape(words)}</span></li>'
    )


def _link(lesson: Lesson, words: str, kind: str = "") -> str:
    return f'<a class="{kind}" href="{quote(lesson.file)}">{escape(words)}</a>'


class _Handler(APIHandler):
    auth_resource = "contents"

    @authenticated
    @authorized
    async def get(self, part: str) -> None:
        course = self.settings["clkit_course"]
        reply = await asyncio.to_thread(_device if part == "device" else lambda: _start(course))
        self.set_header("Cache-Control", "no-store")
        self.finish(reply)


def _start(course: Path) -> dict[str, str]:
    with _reading:  # A second request then finds its answers already checked.
        try:
            return {"text": page(read_progress(course))}
        except Error as error:
            return {"text": f"<p>{escape(str(error))}</p>"}


def _device() -> dict[str, str]:
    """In another process, as a new notebook would find it. A driver cannot crash the server."""
    asked = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", _ASK_FOR_DEVICE],
        env={**os.environ, "PYTHONPATH": python_path()},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return {"text": asked.stdout.strip() or "not known. `clkit doctor` says why."}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    settings = server.web_app.settings
    if holds_a_course(course := Path(server.root_dir)):
        settings["clkit_course"] = course
        settings.setdefault("page_config_data", {})["clkitCourse"] = True
        route = url_path_join(settings["base_url"], "clkit", "(start|device)")
        server.web_app.add_handlers(".*$", [(route, _Handler)])
