"""Turn a program into one that logs its accesses. All its kernels share the one build."""

import re
from functools import lru_cache

from clkit.errors import Unsupported
from clkit.runtime.compiler import Compiler
from clkit.runtime.devices.device import Device
from clkit.source import c_types
from clkit.source.library import builtin_source
from clkit.source.messages import quote
from clkit.source.parsing import address_space
from clkit.source.preprocessing import expand_macros
from clkit.source.syntax import Node, Refusal, Tree
from clkit.source.text import Program, Source
from clkit.tracing.calls import is_collective
from clkit.tracing.edits import Edits
from clkit.tracing.rewriting import Body, register_constant, variable
from clkit.tracing.sites import ALIGNMENT, Entry, Instrumented, Pointer, Site, Variable
from clkit.tracing.uniformity import doubtful_axes

Key = int | None
_CONTEXT = "clkit_context *clkit, uint clkit_step, uint clkit_caller"
MAX_SITES = 2**16 - 1


@lru_cache(maxsize=64)
def instrument(program: Program, options: tuple[str, ...], device: Device) -> Instrumented:
    text = expand_macros(program, Compiler(device, options).settled(program).text)
    return _Rewriter(program, Tree(text, device.extensions)).result()


class _Rewriter:
    def __init__(self, program: Program, tree: Tree) -> None:
        self.program, self.tree = program, tree
        self.sites: list[Site] = []
        self.entries: dict[str, Entry] = {}
        self.refused: dict[Key, Refusal] = {}
        self.constants: dict[Key, Variable] = {}
        self.calls = {
            key: [node for node in function.descendants() if node.kind == "CALL_EXPR"]
            for key, function in tree.functions.items()
        }
        self.called = {call.callee for calls in self.calls.values() for call in calls}
        self.collective: set[Key] = set()
        while callers := {  # Each round reaches one level of calls further out.
            key
            for key, calls in self.calls.items()
            if key not in self.collective and any(is_collective(c, self.collective) for c in calls)
        }:
            self.collective |= callers

    def result(self) -> Instrumented:
        tree = self.tree
        for offset, refusal in tree.unreadable.items():
            within = [key for key, f in tree.functions.items() if f.start <= offset < f.end]
            for key in within or tree.functions:
                self.refused.setdefault(key, refusal)
        registration = self._register_constants()
        texts = [(node, self._declaration(node)) for node in tree.declarations]
        self._refuse_callers()
        if len(self.sites) > MAX_SITES:
            raise Unsupported(
                f"This source has {len(self.sites):,} accesses and calls once its macros are "
                f"expanded, and the tracer can number {MAX_SITES:,}. Write loops in their place."
            )

        edits = Edits()
        for node, text in texts:
            if text is not None:
                edits.replace(
                    node.start, node.end, "" if node.declaration in self.refused else text
                )
        refusals = {
            tree.functions[key].name: self._explain(refusal)
            for key, refusal in self.refused.items()
            if key in tree.functions
        }
        spans = (sum(site.pieces[-1]) - site.pieces[0][0] for site in self.sites if site.pieces)
        sink = (max(spans, default=0) // ALIGNMENT + 2) * ALIGNMENT
        most = max((len(entry.variables) for entry in self.entries.values()), default=0)
        text = builtin_source("tracing/record.cl").text + edits.apply(tree.text, 0, len(tree.text))
        return Instrumented(
            Source(text + registration, "<traced source>"),
            {"CLKIT_VARIABLES": most, "CLKIT_SINK": sink},
            tree.text,
            tuple(self.sites),
            sink,
            {name: entry for name, entry in self.entries.items() if name not in refusals},
            refusals,
        )

    def _register_constants(self) -> str:
        """Number the constants outside functions, and write the function that finds them."""
        for node in self.tree.declarations:
            if node.kind == "VAR_DECL" and address_space(node.type) == "constant":
                try:
                    self.constants[node.declaration] = variable(node)
                except Refusal as refusal:
                    for key, function in self.tree.functions.items():
                        if re.search(rf"\b{node.name}\b", function.text):
                            self.refused.setdefault(key, refusal)
        numbered = enumerate(self.constants.values(), start=1)
        lines = "".join(register_constant(region, constant.name) for region, constant in numbered)
        return f"void clkit_find_constants(clkit_context *clkit) {{{lines} }}\n"

    def _declaration(self, node: Node) -> str | None:
        """The new text of a function or a prototype. None leaves a declaration as it is."""
        if node.kind != "FUNCTION_DECL" or node.declaration not in self.tree.functions:
            return None
        if node.declaration in self.refused:
            return ""
        try:
            texts = []
            if not node.is_kernel or node.declaration in self.called:
                texts.append(self._helper(node))
            if node.is_kernel and node.body:
                texts.append(self._kernel(node))
        except Refusal as refusal:
            self.refused[node.declaration] = refusal
            return ""
        return "\n".join(texts)

    def _helper(self, function: Node) -> str:
        body = Body(self.program, self.sites, self.constants, self.collective)
        opening, closing = _parameter_list(function)
        if function.is_kernel:
            heading = f"static void clkit_called_{function.name}("
            body.edits.replace(function.start, opening, heading)
        if function.parameters:
            body.edits.replace(opening, opening, f"{_CONTEXT}, ")
        else:
            body.edits.replace(opening, closing, _CONTEXT)
        if function.body:
            body.rewrite(function.body)
            if len(body.variables) > len(self.constants):
                construct = (
                    f"a call to the kernel {function.name}, which declares local or constant memory"
                )
                raise Refusal(function.line, construct, "Pass that memory to a helper function.")
            _open_with(body, function.body, "")
        return body.edits.apply(self.tree.text, function.start, function.end)

    def _kernel(self, function: Node) -> str:
        assert function.body is not None
        body = Body(self.program, self.sites, self.constants, self.collective)
        body.rewrite(function.body)
        prologue = "CLKIT_BEGIN"

        # A pointer arrives as the number of its region.
        pointers: list[Pointer | None] = []
        for place, parameter in enumerate(function.parameters):
            target = c_types.pointee_as_written(parameter.cursor.type)
            space = c_types.target_space(parameter.type)
            if target is None or space is None:
                pointers.append(None)
                continue
            declaration = c_types.pointer_to(target, space, parameter.name)
            if declaration is None:
                raise Refusal(parameter.line, f"`{parameter.name}`, whose type has no name")
            pointers.append(Pointer(parameter.name, space, c_types.array_shape(target)[0]))
            body.edits.replace(parameter.start, parameter.end, f"uint clkit_region_{place}")
            tag = f"({c_types.pointer_to(target, space)})CLKIT_TAG({space}, clkit_region_{place})"
            prologue += f" {declaration} = {tag};" if parameter.name else ""

        opening, closing = _parameter_list(function)
        if pointers:
            body.edits.replace(closing, closing, ", CLKIT_PARAMETERS")
        else:
            body.edits.replace(opening, closing, "CLKIT_PARAMETERS")
        variables = tuple(body.variables.values())
        if any(region and region.space == "local" for region in (*variables, *pointers)):
            prologue += " CLKIT_CLEAR_LOCAL_MEMORY"
        _open_with(body, function.body, prologue)

        self.entries[function.name] = Entry(
            variables,
            tuple(pointers),
            doubtful_axes(function, self.collective),
            "reqd_work_group_size" in self.tree.text,
        )
        return body.edits.apply(self.tree.text, function.start, function.end)

    def _refuse_callers(self) -> None:
        while callers := {
            key: self.refused[call.callee]
            for key, calls in self.calls.items()
            for call in calls
            if key not in self.refused and call.callee in self.refused
        }:
            self.refused |= callers

    def _explain(self, refusal: Refusal) -> str:
        message = f"the tracer cannot follow {refusal.construct}. {refusal.advice}"
        return quote(self.program.origin(refusal.line), message.strip())


def _parameter_list(function: Node) -> tuple[int, int]:
    """The offsets just inside the parentheses that follow a function's name."""
    text = function.tree.text
    opening = text.index("(", function.cursor.location.offset) + 1
    closing, depth = opening, 1
    while depth := depth + {"(": 1, ")": -1}.get(text[closing], 0):
        closing += 1
    return opening, closing


def _open_with(body: Body, block: Node, prologue: str) -> None:
    counters = "".join(f" uint {counter} = 0;" for counter in body.counters)
    body.edits.replace(block.start, block.start + 1, f"{{ {prologue}{counters} ")
