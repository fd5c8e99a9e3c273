"""Each kind of statement, as the instructions of control.py."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from clkit.interpreter import places
from clkit.interpreter.control import (
    BARRIERS,
    Barrier,
    Branch,
    Code,
    Do,
    Edge,
    Instruction,
    Label,
    Queue,
    Retry,
    Switch,
    Turn,
)
from clkit.interpreter.expressions import condition
from clkit.interpreter.initialisers import initialise
from clkit.interpreter.lanes import Value
from clkit.interpreter.loops import Loop
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.steering import EXCHANGES
from clkit.interpreter.tree import Function, Node, Refusal, Scope, Variable

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

# Only the first operand of these is sure to run, and before the others.
_ORDERED = ("choice", "otherwise", "comma", "&&", "||")


class Body:
    """Adds a function's statements to `code`. `result` takes what is returned."""

    def __init__(
        self, compiler: "Compiler", result: Variable, code: Code, calls: tuple[int, ...] = ()
    ) -> None:
        self.compiler, self.result, self.code, self.calls = compiler, result, code, calls
        self.scope: Scope | None = None
        self._end = Label()
        self._labels: dict[str, Label] = {}
        self._breaks: list[Label] = []
        self._continues: list[Label] = []
        self._switches: list[Switch] = []

    def function(self, function: Function) -> Code:
        for variable in function.parameters:
            self.scope = Scope(variable, self.scope)
        self.add(function.body)
        if self.result.type.kind != "void":  # for lanes that meet no `return`
            node = self.result.as_node("end")
            write = places.InRegister(node, self.result).writer(node)
            self._emit(None, Do([lambda m: write(m, m.undefined(node, node.type))]))
        return self.finish()

    def finish(self) -> Code:
        self._mark(self._end)
        return self.code

    def add(self, node: Node) -> None:
        getattr(self, f"_{node.kind}", self._expression)(node)

    def _emit(self, node: Node | None, instruction: Instruction) -> None:
        if node is not None:
            self.compiler.scopes[node] = self.scope
        instruction.node, instruction.calls, instruction.at = node, self.calls, len(self.code)
        self.code.append(instruction)

    def _mark(self, label: Label) -> Label:
        label.at = len(self.code)
        return label

    def _start(self, statement: Node | None, expression: Node) -> Node | None:
        """Write out the calls in which lanes may wait for lanes that are elsewhere.

        Returns the statement, unless one of those calls has started it.
        """
        for node in _calls(expression):
            if _may_wait(node.detail):
                compiler, function = self.compiler, node.detail
                calls = (*self.calls, compiler.site("call", node, node.type).number)
                self._emit(statement, Do([compiler.arguments(node)]))
                Body(compiler, function.result, self.code, calls).function(function)
                kept = compiler.results.setdefault(node, compiler.spare(node))
                if node.type.kind != "void":
                    self._emit(None, Do([partial(_copy, node, function.result, kept)]))
                statement = None
        return statement

    def _unless(self, test: Node, otherwise: Label) -> None:
        self._emit(self._start(test, test), Branch(condition(self.compiler, test), otherwise))

    def _nothing(self, node: Node) -> None:
        """A part of a `for` that was left out."""

    def _expression(self, node: Node) -> None:
        statement, effect = self._start(node, node), self.compiler.value(node)
        if node.kind == "builtin" and node.detail in BARRIERS:
            self._emit(node, Barrier(effect))
        else:
            self._emit(statement, Do([effect]))

    def _block(self, node: Node) -> None:
        scope = self.scope
        for child in node.children:
            self.add(child)
        self.scope = scope

    def _declarations(self, node: Node) -> None:
        statement: Node | None = node
        for child in node.children:
            self.compiler.uses(variable := child.detail)
            if variable.space == "private":
                statement = self._start(statement, child)
                self._emit(statement, Do(list(self._declaration(child, variable))))
                statement = None
        for child in node.children:
            self.scope = Scope(child.detail, self.scope)

    def _declaration(self, node: Node, variable: Variable) -> Iterator[Evaluate]:
        if variable.starts_unset:
            yield lambda machine: machine.forget(node, variable)
        if variable.initialiser:
            yield initialise(self.compiler, node, variable, variable.initialiser)

    def _if(self, node: Node) -> None:
        test, body, *otherwise = node.children
        other, end = Label(), Label()
        self._unless(test, other)
        self.add(body)
        if otherwise:
            self._emit(None, Do(then=end))
        self._mark(other)
        for statement in otherwise:
            self.add(statement)
        self._mark(end)

    def _for(self, node: Node) -> None:
        scope, (start, test, increment, body) = self.scope, node.children
        self.add(start)
        self._loop(node, test, body, increment, None)
        self.scope = scope

    def _while(self, node: Node) -> None:
        self._loop(node, node.children[0], node.children[1], None, None)

    def _do_while(self, node: Node) -> None:
        self._loop(node, None, node.children[0], None, node.children[1])

    def _loop(
        self,
        node: Node,
        before: Node | None,
        body: Node,
        increment: Node | None,
        after: Node | None,
    ) -> None:
        loop, again, end = Loop(node, self.scope), Label(), Label()
        self._emit(None, Edge(loop, enters=True))
        head = self._mark(Label())
        if before and before.kind != "nothing":
            self._unless(before, end)
        self._continues.append(again)
        self._breakable(body, end)
        self._continues.pop()
        self._mark(again)
        if increment:
            self.add(increment)
        if after:
            self._unless(after, end)
        self._emit(None, (Retry if loop.steering.retries else Turn)(self.code, loop, head))
        if loop.steering.retries:
            self.compiler.retries = True
            self._emit(None, Queue(head))
        self._mark(end)
        self._emit(None, Edge(loop, enters=False))

    def _breakable(self, body: Node, end: Label) -> None:
        self._breaks.append(end)
        self.add(body)
        self._breaks.pop()

    def _switch(self, node: Node) -> None:
        subject, body = node.children
        statement, value, end = self._start(subject, subject), self.compiler.value(subject), Label()
        self._switches.append(Switch(lambda m: m.plain(subject, value(m), "branch"), end))
        self._emit(statement, self._switches[-1])
        self._breakable(body, end)
        self._switches.pop()
        self._mark(end)

    def _case(self, node: Node) -> None:
        low, high = node.detail
        self._switches[-1].cases.append((low, high, self._mark(Label())))
        self.add(node.children[0])

    def _default(self, node: Node) -> None:
        self._switches[-1].default = self._mark(Label())
        self.add(node.children[0])

    def _break(self, node: Node) -> None:
        self._emit(node, Do(then=self._breaks[-1]))

    def _continue(self, node: Node) -> None:
        self._emit(node, Do(then=self._continues[-1]))

    def _return(self, node: Node) -> None:
        statement = self._start(node, node)
        effects = [self.compiler.value(child) for child in node.children]
        if effects and self.result.type.kind != "void":
            write, (value,) = places.InRegister(node, self.result).writer(node), effects
            effects = [lambda machine: write(machine, value(machine))]
        self._emit(statement, Do(effects, self._end))

    def _label(self, node: Node) -> None:
        self._mark(self._labels.setdefault(node.detail, Label()))
        self.add(node.children[0])

    def _goto(self, node: Node) -> None:
        label = self._labels.setdefault(node.detail, Label())
        is_back = label.at >= 0
        self._emit(
            node, Turn(self.code, Loop(node, self.scope), label) if is_back else Do(then=label)
        )


def _may_wait(function: Function) -> bool:
    """Whether a lane may wait in it for another: at a barrier, or for a lock."""
    return any(name in BARRIERS or EXCHANGES.match(name) for name in function.builtins)


def _copy(node: Node, source: Variable, target: Variable, machine: Machine) -> None:
    machine.write(node, target, machine.read(source))


def _calls(node: Node) -> Iterator[Node]:
    """Those that are made whenever an expression is evaluated, and could be made first."""
    is_ordered = (node.detail if node.kind == "binary" else node.kind) in _ORDERED
    for child in () if node.kind == "statements" else node.children[: 1 if is_ordered else None]:
        yield from _calls(child)
    if node.kind == "call":
        yield node


def statement_expression(compiler: "Compiler", node: Node) -> Evaluate:
    """The statements of `({ … })` run as a function of their own."""
    _refuse_jumps_out(node, set())
    result, statements = compiler.spare(node), node.children[0].children
    if node.type.kind != "void":
        statements = [*statements[:-1], replace(node, kind="return", children=statements[-1:])]
    body = Body(compiler, result, Code())
    for statement in statements:
        body.add(statement)
    code = body.finish()

    def evaluate(machine: Machine) -> Value:
        machine.call(code, ())
        return machine.read(result)

    return evaluate


def _refuse_jumps_out(node: Node, allowed: set[str]) -> None:
    if node.kind in ("return", "goto", "break", "continue") and node.kind not in allowed:
        raise Refusal(node.line, f"a {node.kind} inside a statement expression")
    inner = {"break", "continue"} if node.kind in ("for", "while", "do_while") else allowed
    for child in node.children:
        _refuse_jumps_out(child, inner | {"break"} if node.kind == "switch" else inner)
