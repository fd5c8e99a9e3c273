"""Answers and notebooks, as students hand them in."""

import csv
import json

from nbformat import v4

from clkit.cli import main
from clkit.course.exercises.packs import find

RIGHT = find("add_vectors").solution
WRONG = RIGHT.replace("if (i < n) ", "")


def edited(name, edits):
    """An exercise's solution with some text replaced."""
    text = find(name).solution
    for old, new in edits.items():
        assert old in text, f"{name}'s solution no longer has {old!r}"
        text = text.replace(old, new)
    return text


def answer(text, name="add_vectors"):
    return v4.new_code_cell(f"%%exercise {name}\n{text}")


def hand_in(path, *cells, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"cells": cells}, ensure_ascii=False), encoding)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grade(*arguments, output):
    assert main(["grade", *map(str, arguments), "--output", str(output)]) == 0
    return read_csv(output)
