"""Turn a kernel's tree into Python functions, once, so that running it only calls them."""

from dataclasses import replace
from typing import Any

from clkit.interpreter import builtins, places
from clkit.interpreter.control import Code, Scope, refuse_jumps_out
from clkit.interpreter.expressions import EXPRESSIONS
from clkit.interpreter.initialisers import initialise
from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.record import Action, Site
from clkit.interpreter.stops import Overrun
from clkit.interpreter.tree import CType, Function, Node, Refusal, Variable


class Compiler:
    """One kernel, with all that it calls.

    `contracts` lets a product and a sum round once. With `unaligned`, a vector in memory needs
    only its elements' alignment. `statics` fill the constants, before the kernel starts.
    """

    def __init__(self, kernel: Function, *, contracts: bool, unaligned: bool) -> None:
        self.kernel, self.contracts, self.unaligned = kernel, contracts, unaligned
        self.sites: list[Site] = []
        self.variables: dict[Variable, None] = {}  # those in memory, in order
        self.statics: list[Evaluate] = []
        self.scopes: dict[Node, Scope | None] = {}  # the variables that each statement can see
        self.retries = False  # whether lanes may loop until their atomic exchange succeeds
        self._functions: dict[Function, tuple[list[places.Assign], Code]] = {}
        self.parameters, self.code = self._function(kernel)

    def value(self, node: Node) -> Evaluate:
        if node.kind == "builtin":
            return builtins.compile_call(self, node)
        if node.kind in EXPRESSIONS:
            return EXPRESSIONS[node.kind](self, node)
        if node.kind not in ("call", "statements"):
            raise Refusal(node.line, f"`{node.text}` in this place")
        return self._call(node) if node.kind == "call" else self._statements(node)

    def site(self, action: Action, node: Node, c_type: CType, **details: Any) -> Site:
        site = Site(len(self.sites), action, node, c_type, **details)
        if self.unaligned and not c_type.is_aggregate:
            site.alignment = min(site.alignment, c_type.dtype.itemsize)
        self.sites.append(site)
        return site

    @property
    def has_sub_groups(self) -> bool:
        calls = (n for function in self._functions for n in function.body.walk())
        return any(call.kind == "builtin" and "sub_group" in call.detail for call in calls)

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

    def _function(self, function: Function) -> tuple[list[places.Assign], Code]:
        if function not in self._functions:
            scope, parameters = None, []
            for variable in function.parameters:
                scope = Scope(variable, scope)
                name = Node("variable", variable.type, variable.line, [], variable, _name)
                parameters.append(places.of_variable(self, name, variable).writer(name))
            function.result.is_parameter = True
            code = Code(self, function.result, scope)
            code.add(function.body)
            if function.result.type.kind != "void":
                code.fall_off(
                    Node("end", function.result.type, function.line, [], function.result, _name)
                )
            self._functions[function] = parameters, code.finish()
        return self._functions[function]

    def _call(self, node: Node) -> Evaluate:
        function, number = node.detail, self.site("call", node, node.type).number
        arguments = [self.value(argument) for argument in node.children]
        parameters, code = self._function(function)
        if len(arguments) != len(parameters):
            raise Refusal(node.line, f"`{node.text}`, whose arguments are not its parameters")

        def evaluate(machine: Machine) -> Value:
            if machine.allowance.is_spent:
                raise Overrun("time")
            values = [argument(machine) for argument in arguments]
            for write, value in zip(parameters, values, strict=True):
                write(machine, value)
            caller, machine.caller = machine.caller, machine.caller or number + 1
            code.run(machine)
            machine.caller = caller
            return None if node.type.kind == "void" else machine.read(function.result)

        return evaluate

    def _statements(self, node: Node) -> Evaluate:
        refuse_jumps_out(node)
        result, statements = self.spare(node), node.children[0].children
        if node.type.kind != "void":
            statements = [*statements[:-1], replace(node, kind="return", children=statements[-1:])]
        code = Code(self, result, None)
        for statement in statements:
            code.add(statement)
        code.finish()

        def evaluate(machine: Machine) -> Value:
            code.run(machine)
            return machine.read(result)

        return evaluate


def _name(node: Node) -> str:
    return node.detail.name
