"""Read a class list as Canvas, Moodle or a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from clkit.errors import ArgumentError

MAX_BYTES = 20 * 2**20
_SUMMARIES = ("total", "totals", "sum", "count", "average", "mean")  # below a spreadsheet's rows
_TEST_STUDENT = ("studenttest", "teststudent")  # Canvas adds one for the teacher to try.
_END = "end of the roster"  # A quotation mark that is left open swallows this line too.
# Headings, without their spaces and capitals, by what the column holds.
_HEADINGS = {
    "name": "name student studentname fullname",
    "first": "first firstname givenname givennames forename",
    "last": "last lastname surname familyname",
    "email": "email emailaddress mail studentemail",
    "id": "id identifier sisuserid sisloginid integrationid idnumber studentid studentnumber "
    "studentno sid userid username login loginid netid",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
# Unicode has no parts for these.
_STROKED = str.maketrans("øłđħ\N{LATIN SMALL LETTER DOTLESS I}", "oldhi")


class Person(NamedTuple):
    """`number` is theirs in the roster's system. `cells` is their row as it was read."""

    name: str
    ids: list[str]
    number: str
    cells: list[str]


@dataclass(frozen=True)
class Roster:
    """`system` is "canvas", "moodle" for its grading worksheet, or empty for any other list."""

    system: str
    header: list[str]
    people: list[Person]
    points_possible: list[str]  # Canvas's row of that name

    def column(self, heading: str) -> int | None:
        folded = list(map(fold, self.header))
        return folded.index(fold(heading)) if fold(heading) in folded else None

    @property
    def identifying(self) -> list[int]:
        return [place for place, heading in enumerate(self.header) if fold(heading) in _ROLES]


def fold(text: str) -> str:
    """Letters and digits only, with no capitals or accents."""
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_STROKED)
    return "".join(filter(str.isalnum, plain))


def read_roster(path: Path) -> Roster:
    (_, header), *rows = _table(path)
    headings = set(map(fold, header))
    system = ""
    if {"id", "section"} <= headings and any(map(_is_canvas_only, [header, *(r for _, r in rows)])):
        system = "canvas"
    elif {"identifier", "grade"} <= headings:
        system = "moodle"
    people: dict[tuple[str, ...], Person] = {}
    owners: dict[tuple[int, str], int] = {}
    points_possible: list[str] = []
    for line, row in rows:
        where = f"{path}, line {line}"
        if any(row[len(header) :]):
            raise ArgumentError(
                f"{where} has more cells than the header. Put quotes around any that holds a comma."
            )
        cells = (row + [""] * len(header))[: len(header)]
        if "pointspossible" in map(fold, cells):
            points_possible = cells
        elif cells != header and (person := _person(header, cells, system, where)):
            if fold(person.name) in _SUMMARIES and (not person.ids or line == rows[-1][0]):
                continue
            if (key := (person.name, *person.ids)) in people and person.ids:
                continue  # One student in two sections
            for place, cell in enumerate(cells):
                is_own = cell.strip("-") and _ROLES.get(fold(header[place])) in ("id", "email")
                if is_own and (other := owners.setdefault((place, cell), line)) != line:
                    raise ArgumentError(
                        f"{where} has the {header[place]} {cell!r}, and so has line {other}. "
                        "Give each student their own."
                    )
            people[key if person.ids else (*key, str(line))] = person
    if not people:
        raise ArgumentError(f"{path} has a header, but no students.")
    return Roster(system, header, list(people.values()), points_possible)


def _is_canvas_only(cells: list[str]) -> bool:
    return not {"sisloginid", "sisuserid", "pointspossible"}.isdisjoint(map(fold, cells))


def _person(header: list[str], cells: list[str], system: str, where: str) -> Person | None:
    held: dict[str, list[str]] = {role: [] for role in _HEADINGS}
    number = ""
    for heading, cell in zip(map(fold, header), cells, strict=True):
        if _ROLES.get(heading) == "id":
            if re.fullmatch(r"\d[.,]\d+E\+\d+", cell, re.IGNORECASE):
                raise ArgumentError(
                    f"{where} has the id {cell}, which a spreadsheet has rounded. Download the "
                    "list again, or format that column as text."
                )
            cell = re.sub(r"^(\d+)[.,]00?$", r"\1", cell)  # A spreadsheet took it for a number.
        if (system, heading) in (("canvas", "id"), ("moodle", "identifier")):
            number = re.sub(r"\D", "", cell)
        if heading in _ROLES and cell.strip("-"):
            held[_ROLES[heading]].append(cell)
    ids = held["id"] + held["email"]
    parts = held["first"][:1] + held["last"][:1]
    name = " ".join(parts if len(parts) == 2 else held["name"][:1] + parts or ids[:1])
    if not fold("".join([name, *ids])) or (system == "canvas" and fold(name) in _TEST_STUDENT):
        return None
    return Person(unicodedata.normalize("NFC", " ".join(name.split())), ids, number, cells)


def _table(path: Path) -> list[tuple[int, list[str]]]:
    """The header and the rows below it that are not empty, each with its line's number."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ArgumentError(f"{path} is over {MAX_BYTES // 2**20} MiB. Name the class list.")
        data = path.read_bytes()
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ArgumentError(f"{path} is a workbook. Save its class list as CSV, and name that.")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=1).best()
    if text is None:
        raise ArgumentError(f'{path} is not text that clkit knows. Save it as "CSV UTF-8".')

    def table(delimiter: str) -> list[tuple[int, list[str]]]:
        lines = io.StringIO(f"{text}\n{_END}", newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise ArgumentError(f"{path}, line {reader.line_num}, is not CSV: {error}.") from None
        rows = [(line, cells) for line, cells in rows if any(cells)]
        top = max(range(len(rows[:20])), key=lambda place: _known(rows[place][1]))
        return rows[top:]

    rows = max(map(table, ",;\t|"), key=lambda rows: _known(rows[0][1]))
    if not _known(rows[0][1]):
        raise ArgumentError(
            f"{path} has no header that says who is who. Head a column Name, Email or ID, or two "
            "columns First name and Last name."
        )
    if rows.pop()[1] != [_END]:
        line = rows[-1][0] + 1 if rows else 1
        raise ArgumentError(f"{path}, line {line}, opens a quotation mark and never closes it.")
    return rows


def _known(header: list[str]) -> int:
    return sum(fold(cell) in _ROLES for cell in header)
