"""The file of a capture: a line of JSON for each record, which writers only ever append to.

    {"format": "clkit-capture", "version": 1, "id": …}
    {"data": NAME, "size": n}, and then a line of n raw bytes, whose hash is NAME
    {"launch": NAME, "watched": 1, "contents": [NAME or "", for each argument]}
    {"result": the launch's byte offset, "status": OpenCL's, "contents": […]}
    {"left_out": kernel, "why": one of WHY, "times": n}
    {"program": NAME, "headers": {as an #include reaches it: [path, text]}}
    {"end": the program's exit status, or null}

A launch's data is its `Description`, and a program's is a list of `Part`, both as JSON.
"""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from clkit.errors import ArgumentError
from clkit.runtime.storage import check_heading
from clkit.source.text import Files

FORMAT, VERSION = "clkit-capture", 1
WHY = {
    "name": "as not among the kernels asked for",
    "count": "as past the count asked for",
    "alike": "as unlike earlier ones only in what the memory held",
    "limit": "to keep the capture within its size limit",
    "unreadable": "because the memory could not be read, or the driver refused",
    "waiting": "as still waiting for an event when the program ended",
}
BY_CHOICE = "name", "count", "alike"


class Description(TypedDict):
    """A launch, without what its memory holds. Each argument has a `kind`, and more by its kind:

    value: hex. room, for local memory or a null pointer: size. sampler: modes. svm. unknown.
    buffer: size, start, and `memory`, the place of the first argument in the same allocation.
    image: those three, its pixels along each axis, and OpenCL's two numbers for its format.
    """

    kernel: str
    program: str
    device: str
    platform: str
    global_size: list[int]
    local_size: list[int]
    global_offset: list[int]
    sub_group_size: NotRequired[int]  # where the driver tells it
    arguments: list[dict[str, Any]]


class Part(TypedDict):
    """What was compiled, and in which folder. A program has several if they were linked."""

    source: str
    options: str
    folder: str
    headers: dict[str, str]
    built: NotRequired[float]  # the time, if it may include a file, which may change


@dataclass
class Entry:
    """One launch. If it was `watched`, a `status` of None means that the program ended in it."""

    description: str
    before: tuple[str, ...]
    watched: bool = False
    status: int | None = None
    after: tuple[str, ...] | None = None


@dataclass
class Records:
    data: dict[str, bytes | memoryview] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    left_out: Counter[tuple[str, str]] = field(default_factory=Counter)
    headers: dict[str, Files] = field(default_factory=dict)
    exit_status: int | None = None
    has_ended: bool = True
    is_damaged: bool = False

    @property
    def is_whole(self) -> bool:
        return self.has_ended and not self.is_damaged

    def parsed(self, name: str) -> Any:
        return json.loads(str(self.data[name], "utf-8", "replace"))


def name_of(data: bytes | memoryview) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


def room(limit: int) -> int:
    """The part of a limit that launches may fill. The rest is for counts of what was left out."""
    return limit - limit // 16


def line(**fields: object) -> bytes:
    return f"{json.dumps(fields, separators=(',', ':'))}\n".encode()


def heading() -> bytes:
    return line(format=FORMAT, version=VERSION, id=uuid.uuid4().hex)


def serialised(records: Records) -> Iterator[bytes | memoryview]:
    yield (first := heading())
    place, written = len(first), {""}
    for entry in records.entries:
        program = records.parsed(entry.description)["program"]
        for name in (program, entry.description, *entry.before, *(entry.after or ())):
            if name not in written:
                written.add(name)
                pieces = line(data=name, size=len(records.data[name])), records.data[name], b"\n"
                place += sum(map(len, pieces))
                yield from pieces
        lines = line(launch=entry.description, watched=int(entry.watched), contents=entry.before)
        if entry.status is not None:
            lines += line(result=place, status=entry.status, contents=entry.after)
        place += len(lines)
        yield lines
    for (kernel, why), times in records.left_out.items():
        yield line(left_out=kernel, why=why, times=times)
    for program, headers in records.headers.items():
        yield line(program=program, headers=headers)
    if records.is_whole:
        yield line(end=records.exit_status)


def read(path: Path) -> Records:
    """Everything up to the first record that is cut short or damaged."""
    try:
        with path.open("rb") as file:
            _check_heading(path, first := file.readline(1000))
            rest = file.read()
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    records, by_place, at = Records(has_ended=False), dict[int, Entry](), 0
    try:
        while at < len(rest):
            end = rest.index(b"\n", at) + 1
            record = json.loads(rest[at:end].decode(errors="replace"))
            if "data" in record:
                data = memoryview(rest)[end : end + record["size"]]
                if name_of(data) != record["data"]:
                    raise ValueError
                records.data[record["data"]], end = data, end + len(data) + 1
            else:
                _take(records, record, by_place, len(first) + at)
            at = end
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        records.is_damaged = True
    return records


def _check_heading(path: Path, first: bytes) -> None:
    try:
        found = json.loads(first)
    except ValueError:
        found = None
    check_heading(path, found, FORMAT, VERSION, "capture again")


def _take(records: Records, record: Any, by_place: dict[int, Entry], place: int) -> None:
    def stored(description: str, names: list[str]) -> tuple[str, ...]:
        for argument, name in zip(records.parsed(description)["arguments"], names, strict=True):
            if "memory" in argument and len(records.data[name]) != argument["size"]:
                raise ValueError
        return tuple(names)

    match record:
        case {"launch": str(name), "watched": watched, "contents": list(contents)}:
            it = records.parsed(name)
            if not (it.keys() >= Description.__required_keys__ and it["program"] in records.data):
                raise KeyError
            by_place[place] = Entry(name, stored(name, contents), bool(watched))
            records.entries.append(by_place[place])
        case {"result": int(launch), "status": int(status)}:
            entry, after = by_place[launch], record.get("contents")
            entry.after = None if after is None else stored(entry.description, after)
            entry.status = status
        case {"left_out": str(kernel), "why": str(why), "times": int(times)} if why in WHY:
            records.left_out[kernel, why] += times
        case {"program": str(name), "headers": dict(headers)}:
            records.headers[name] = {key: (file, text) for key, (file, text) in headers.items()}
        case {"end": int() | None as status}:
            records.exit_status, records.has_ended = status, True
        case _:
            raise ValueError
