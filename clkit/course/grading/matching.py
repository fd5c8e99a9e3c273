"""Give each notebook to a student. Where a name could be either of two, it goes to neither."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from clkit.course.grading.grades import Grade, Student
from clkit.course.grading.roster import Person, Roster, fold
from clkit.course.grading.submissions import Sender

_SHORTEST_PART = 4  # A shorter id counts only as a whole name: "02" is as likely a lesson.


def gather(grades: Sequence[Grade], roster: Roster | None) -> list[Student]:
    """The roster's students in its order, and then whoever else handed something in."""
    sent: dict[Sender, list[Grade]] = defaultdict(list)
    for grade in grades:
        sent[grade.submission.sender].append(grade)
    if roster is None:
        return [Student(str(sender), theirs) for sender, theirs in sent.items()]

    known: dict[str, set[int]] = defaultdict(set)
    for row, person in enumerate(roster.people):
        for key in filter(None, _keys(person)):
            known[key].add(row)
    rows = {sender: _candidates(sender, roster, known) for sender in sent}
    names = {fold(word) for person in roster.people for word in _words(person.name)}
    students = [Student(person.name, row=row) for row, person in enumerate(roster.people)]
    for sender, theirs in sent.items():
        found = sorted(rows[sender])
        # Two accounts of one name are two people, and the roster has only one of them.
        numbers = {other.number for other in sent if other.number and rows[other] == rows[sender]}
        is_sure = len(numbers) < 2 if sender.number else _is_settled(sender, known, names)
        if len(found) == 1 and is_sure:
            students[found[0]].grades += theirs
            continue
        whose = " or ".join(roster.people[row].name for row in found)
        why = f"It could be {whose}, but the name does not settle it." if found else ""
        note = f"Matches nobody on the roster. {why}".strip()
        students.append(Student(str(sender), theirs, notes=[note]))
    for student in students:
        if not student.grades:
            student.notes.append("Nothing was handed in under this name.")
    return students


def _keys(person: Person) -> Iterator[str]:
    for one in person.ids:
        yield from (_key(one), _key(one.partition("@")[0]))
    words = _words(person.name)  # The family name may come first or last.
    yield from (_key("".join(words[cut:] + words[:cut])) for cut in range(len(words)))


def _candidates(sender: Sender, roster: Roster, known: dict[str, set[int]]) -> set[int]:
    if sender.number and sender.system == roster.system:
        return {row for row, person in enumerate(roster.people) if person.number == sender.number}
    if sender.number or _key(sender.name) in known:
        return known.get(_key(sender.name), set())
    runs = {run: known[key] for run, key in _parts(sender.name).items() if key in known}
    # "Mary Ann Lee" is not also Ann Lee's. An id beside a name that two share does settle it.
    longest = [rows for run, rows in runs.items() if not any({*run} < {*other} for other in runs)]
    return (set.intersection(*longest) or set.union(*longest)) if longest else set()


def _is_settled(sender: Sender, known: dict[str, set[int]], names: set[str]) -> bool:
    """The address john@… is not enough for "John Smith", who may be another John."""
    parts = known.keys() & _parts(sender.name).values()
    return _key(sender.name) in known or not parts <= names


def _parts(name: str) -> dict[range, str]:
    """Each run of words that is long enough to mean somebody."""
    words = _words(name)
    return {
        range(start, end): key
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if len(key := _key("".join(words[start:end]))) >= _SHORTEST_PART - key.isalpha()
    }


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))


def _key(text: str) -> str:
    key = fold(text)
    return key.lstrip("0") if key.isdigit() else key  # A spreadsheet drops leading zeros.
