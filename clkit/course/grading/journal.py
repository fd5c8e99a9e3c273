"""Results that were already worked out, in a file that grows by a line, so none is found twice."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clkit._folders import PACKAGE


class Result(NamedTuple):
    """What is kept of a verdict. `picture` is an HTML image, or empty."""

    reason: str
    message: str = ""
    picture: str = ""


class Journal:
    """It only saves time, so a line that is damaged or cannot be written is passed over."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.results: dict[str, Result] = {}
        with suppress(OSError), path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError, TypeError):
                    key, *result = json.loads(line)
                    self.results[key] = Result(*result)

    def add(self, key: str, result: Result) -> None:
        self.results[key] = result
        with suppress(OSError), self.path.open("a", encoding="ascii") as file:
            file.write(f"\n{json.dumps([key, *result])}")  # The last line may be cut short.


def digest(*parts: object) -> str:
    """A key that changes with the parts, and with any change to clkit itself."""
    return hashlib.sha256(ascii((_own_code(), parts)).encode()).hexdigest()


def contents(folder: Path) -> str:
    """A digest of the files in a pack that a verdict can depend on."""
    files = sorted(path for glob in ("*.py", "*/*.py", "*/stub.cl") for path in folder.glob(glob))
    return digest([(path.relative_to(folder).parts, path.read_bytes()) for path in files])


@cache
def _own_code() -> str:
    code = b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(code).hexdigest()
