"""A lesson's cells can be run again in any order: a variable that cells share is set in one."""

import re
from collections import defaultdict
from dis import get_instructions
from pathlib import Path
from types import CodeType

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def names(source):
    """The variables that a cell takes from other cells, and those that it sets."""
    header = source.partition("\n")[0]
    if header.startswith("%%opencl --edit"):
        plan, *result = re.findall(r"--(?:edit|as) (\w+)", header)
        return {plan}, set(result or ["edited"])
    if header.startswith("%%opencl"):
        taken = re.findall(r"[{=]([A-Za-z_]\w*)", header)
        return set(taken), set(re.findall(r"kernel\s+void\s+(\w+)", source))
    taken, made = set(), set()
    code = compile(TransformerManager().transform_cell(source), "cell", "exec")
    for step in get_instructions(code):
        if step.opname == "STORE_NAME":
            made.add(step.argval)
        elif step.opname == "LOAD_NAME" and step.argval not in made:
            taken.add(step.argval)
    return taken | (globals_within(code) - made), made


def globals_within(code):
    found = {step.argval for step in get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    inner = (globals_within(one) for one in code.co_consts if isinstance(one, CodeType))
    return found.union(*inner)


def clashes(sources):
    cells = {number: names(source) for number, source in sources.items()}
    setters = defaultdict(list)
    for number, (_, made) in cells.items():
        for name in made - {"exercises"}:  # Each check imports it again.
            setters[name].append(number)
    return [
        f"cell {number} takes `{name}`, which cells {setters[name]} set"
        for number, (taken, _) in cells.items()
        for name in sorted(taken)
        if len(setters[name]) > 1
    ]


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_no_cell_takes_a_variable_that_several_set(path):
    cells = enumerate(nbformat.read(path, 4).cells)
    assert clashes({n: cell.source for n, cell in cells if cell.cell_type == "code"}) == []


@pytest.mark.parametrize("taker", ["print(n)", "f = lambda: n", "n += 1", "%%opencl -D N={n}\n"])
def test_a_clash_is_found(taker):
    (clash,) = clashes({0: "n = 1", 1: taker, 2: "for n in range(3): print(n)"})
    assert clash.startswith("cell 1 takes `n`")
