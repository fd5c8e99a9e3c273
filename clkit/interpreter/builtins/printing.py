"""printf. The lanes that reach a call together print in order of id."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.lanes import Value, widened
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.memory import REGION_SHIFT
from clkit.interpreter.record import MAX_PRINTED
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_SPECIFIER = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\d{0,4})(?P<precision>\.\d{0,4})?(?:v\d+)?"
    r"(?P<length>hh|hl|h|ll?)?(?P<letter>[diouxXfFeEgGaAcsp%])"
)
_BITS = {"hh": 8, "h": 16, "l": 64, "ll": 64}


def _string(machine: Machine, pointer: int) -> str:
    number, offset = divmod(pointer, 1 << REGION_SHIFT)
    if not 0 < number < len(machine.regions):
        return "(null)"
    data = machine.regions[number].contents.data[offset : offset + MAX_PRINTED]
    return data.tobytes().partition(b"\0")[0].decode(errors="replace")


def _formatted(machine: Machine, specifier: re.Match[str], number: float) -> str:
    flags, width, precision, length, letter = specifier.groups("")
    if letter in "fFeEgG":
        flags = flags if math.isfinite(number) else flags.replace("0", "")
        return f"%{flags}{width}{precision}{letter}" % number
    if letter in "aA":
        text = re.sub(r"\.?0*p", "p", float(number).hex())
        return f"%{flags}{width}s" % (text.upper() if letter == "A" else text)
    whole = int(number) if math.isfinite(number) else 0
    if letter in "csp":
        texts = {"c": chr(whole % 256), "p": hex(whole)}
        return f"%{flags}{width}{precision}s" % (texts.get(letter) or _string(machine, whole))
    flags = flags if whole else flags.replace("#", "")
    modulus = 1 << _BITS.get(length, 32)
    lowest = -modulus // 2 if letter in "di" else 0
    text = f"%{flags}{width}{precision}{letter}" % ((whole - lowest) % modulus + lowest)
    return text.replace("0o", "0")


def _line(machine: Machine, pointer: np.ndarray, *arguments: np.ndarray) -> str:
    remaining = iter(arguments)

    def fill(specifier: re.Match[str]) -> str:
        value = None if specifier["letter"] == "%" else next(remaining, None)
        if value is None:
            return "%" if specifier["letter"] == "%" else specifier[0]
        return ",".join(_formatted(machine, specifier, x) for x in np.ravel(value).tolist())

    return _SPECIFIER.sub(fill, _string(machine, int(pointer)))


def _printf(compiler: "Compiler", node: Node) -> Evaluate:
    operands = [compiler.value(child) for child in node.children]

    def evaluate(machine: Machine) -> Value:
        record, count = machine.record, machine.lanes.count
        values = [
            widened(machine.plain(node, each(machine), "selection"), count) for each in operands
        ]
        for lane in range(count):
            if record.printed_length > MAX_PRINTED:
                break
            record.printed.append(_line(machine, *(value[..., lane] for value in values)))
            record.printed_length += len(record.printed[-1]) or 1
            if record.printed_length > MAX_PRINTED:
                record.printed.append(f"\n… cut after {MAX_PRINTED:,} characters\n")
        return np.int32(0)

    return evaluate


FUNCTIONS: dict[str, Builder] = {"printf": _printf}
