"""Tell the JupyterLab extension which lines to mark, in an output's metadata.

    {"clkit": {"version": 1, "marked": [{"source": text, "marks": [{"line": 3, …}]}]}}

frontend/extension/marks.ts shows them in whichever cell holds that source.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from IPython.core.formatters import BaseFormatter
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import publish_display_data

from clkit.source.messages import remarks_of
from clkit.tracing import Finding, Trace

KEY = "clkit"


class Mark(NamedTuple):
    line: int
    severity: str  # "error" or "warning"
    label: str  # beside the line
    detail: str  # under the pointer


Marked = dict[str, list[Mark]]  # by the text of their source


def mark_messages(source: str, file: str, said: Iterable[object]) -> None:
    """`said` holds the errors and warnings from building `source`, which they know as `file`."""
    marks = [
        Mark(line.number, "warning" if is_warning else "error", text, text)
        for line, text, is_warning in remarks_of(*said)
        if line.file == file
    ]
    publish({source: marks} if marks else {})


def of_findings(findings: Iterable[object]) -> Marked:
    marked = defaultdict(list)
    for one in findings:
        if not isinstance(one, Finding):
            break
        if one._source and one.file == one._source.name:
            severity = "warning" if one.pattern else "error"
            mark = Mark(one.line, severity, one.kind, f"{one.message} {one.cause}")
            marked[one._source.text].append(mark)
    return marked


def publish(marked: Marked) -> None:
    """An output that shows nothing, since errors and printed text have no metadata of their own."""
    if marked and not os.environ.get("CLKIT_STATIC"):
        publish_display_data({"text/html": ""}, {KEY: _stored(marked)})


def mark_findings(shell: InteractiveShell) -> BaseFormatter:
    """Give displayed findings their marks. The result's `for_type` adds other holders of them."""
    assert shell.display_formatter is not None
    formatters = shell.display_formatter.formatters
    if KEY not in formatters:
        formatter = formatters[KEY] = _Marker(parent=shell.display_formatter)
        formatter.for_type(Trace, lambda trace: trace.findings)
        formatter.for_type(Finding, lambda finding: [finding])
        formatter.for_type(list, lambda findings: findings)
    return formatters[KEY]


class _Marker(BaseFormatter):
    """It adds metadata to an object's output, and no data."""

    def __call__(self, shown: object) -> Any:
        try:
            marked = of_findings(self.lookup(shown)(shown))
        except KeyError:
            return None
        return None, _stored(marked) if marked else None


def _stored(marked: Marked) -> dict[str, Any]:
    sources = [
        {"source": source, "marks": [mark._asdict() for mark in marks]}
        for source, marks in marked.items()
    ]
    return {"version": 1, "marked": sources}
