"""Turn a kernel's tree into Python functions, once, so that running it only calls them."""

from dataclasses import replace
from typing import Any

from clkit.interpreter import builtins, places
from clkit.interpreter.control import Code
from clkit.interpreter.expressions import EXPRESSIONS
from clkit.interpreter.initialisers import initialise
from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.record import Action, Site
from clkit.interpreter.statements import Body, statement_expression
from clkit.interpreter.tree import CType, Function, Node, Refusal, Scope, Variable


class Compiler:
    """One kernel, with all that it calls.

    A product and a sum round once, except on the `uncontracted` lines. With `unaligned`, a vector
    in memory needs only its elements' alignment. `statics` fill the constants, before all else.
    """

    def __init__(self, kernel: Function, uncontracted: set[int], *, unaligned: bool) -> None:
        self.kernel, self.uncontracted, self.unaligned = kernel, uncontracted, unaligned
        self.sites: list[Site] = []
        self.variables: dict[Variable, None] = {}  # those in memory, in order
        self.statics: list[Evaluate] = []
        self.scopes: dict[Node, Scope | None] = {}  # the variables that each statement can see
        self.results: dict[Node, Variable] = {}  # of the calls that are written out in their caller
        self.retries = False  # whether lanes may loop until their atomic exchange succeeds
        self._functions: dict[Function, Code] = {}
        self.parameters, self.code = self._parameters(kernel), self._code(kernel)

    def value(self, node: Node) -> Evaluate:
        if node.kind == "builtin":
            return builtins.compile_call(self, node)
        if node.kind in EXPRESSIONS:
            return EXPRESSIONS[node.kind](self, node)
        if node.kind not in ("call", "statements"):
            raise Refusal(node.line, f"`{node.text}` in this place")
        return self._call(node) if node.kind == "call" else statement_expression(self, node)

    def site(self, action: Action, node: Node, c_type: CType, **details: Any) -> Site:
        site = Site(len(self.sites), action, node, c_type, **details)
        if self.unaligned and not c_type.is_aggregate:
            site.alignment = min(site.alignment, c_type.dtype.itemsize)
        self.sites.append(site)
        return site

    @property
    def has_sub_groups(self) -> bool:
        return any("sub_group" in name for name in self.kernel.builtins)

    def uses(self, variable: Variable) -> None:
        if variable.in_memory and variable not in self.variables:
            self.variables[variable] = None
            if variable.space != "private" and (given := variable.initialiser):
                self.statics.append(initialise(self, given, variable, given))

    def spare(self, node: Node) -> Variable:
        """A register that has no name in the source."""
        return Variable("", node.type, node.line, node.type.alignment, False, node)

    def temporary(self, node: Node) -> places.InMemory:
        """A place in memory for a value that has none: a literal, a string, a call's result."""
        c_type = replace(node.type, space="constant" if node.kind == "string" else "private")
        given = node.children[0] if node.kind == "literal" else node
        variable = Variable(node.text, c_type, node.line, c_type.alignment, True, given)
        place = places.of_variable(self, node, variable)
        assert isinstance(place, places.InMemory)
        if c_type.space == "constant":
            return place
        fill, pointer = initialise(self, node, variable, given), place.pointer
        return replace(place, pointer=lambda machine: (fill(machine), pointer(machine))[1])

    def arguments(self, call: Node) -> Evaluate:
        """Evaluates a call's arguments, and gives them to the function's parameters."""
        arguments = [self.value(argument) for argument in call.children]
        parameters = self._parameters(call.detail)
        if len(arguments) != len(parameters):
            raise Refusal(call.line, f"`{call.text}`, whose arguments are not its parameters")

        def evaluate(machine: Machine) -> None:
            values = [argument(machine) for argument in arguments]
            for write, value in zip(parameters, values, strict=True):
                write(machine, value)

        return evaluate

    def _parameters(self, function: Function) -> list[places.Assign]:
        names = [variable.as_node() for variable in function.parameters]
        return [places.of_variable(self, name, name.detail).writer(name) for name in names]

    def _code(self, function: Function) -> Code:
        if function not in self._functions:
            self._functions[function] = Body(self, function.result, Code()).function(function)
        return self._functions[function]

    def _call(self, node: Node) -> Evaluate:
        if node in self.results:
            return lambda machine: machine.read(self.results[node])
        sites = (self.site("call", node, node.type).number,)
        arguments, code = self.arguments(node), self._code(node.detail)

        def evaluate(machine: Machine) -> Value:
            arguments(machine)
            machine.call(code, sites)
            return None if node.type.kind == "void" else machine.read(node.detail.result)

        return evaluate
