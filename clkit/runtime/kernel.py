"""A kernel of your own: built from text, checked against its signature, and safe to get wrong."""

import copy
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from clkit.errors import ArgumentError, BuildError, MissingArgument
from clkit.runtime.binding import Binding, Layouts, bind_arguments
from clkit.runtime.compiler import Compiler
from clkit.runtime.device_arrays import bind, is_device_array, shared_queue
from clkit.runtime.devices.device import Device, describe
from clkit.runtime.devices.selection import current_device, resolve
from clkit.runtime.executor import Run
from clkit.runtime.grid import as_offset, as_size, launchable_local_size
from clkit.runtime.loaded import checked_timeout, warn_of
from clkit.runtime.plan import DEFAULT_TIMEOUT, Launch, Plan
from clkit.runtime.programs import Built
from clkit.runtime.sub_groups import checked_sub_group_size, sub_group_notes
from clkit.source.signatures import Parameter
from clkit.source.text import PathLike, Source
from clkit.vendor import advice
from clkit.vendor.listings import Listing
from clkit.vendor.port import Port, label
from clkit.vendor.presets.host import Call


class Kernel:
    """One OpenCL kernel. `name` picks it from a source that has several.

    It is built at once, so mistakes show here, and again for each device that it meets.
    `vendor` names a preset, and `emulate` asks for stand-ins even where the device needs none.
    `sub_group_size` is for a kernel that uses sub-groups and does not declare their size.
    """

    def __init__(
        self,
        source: str | Source,
        name: str | None = None,
        *,
        defines: Mapping[str, object] | None = None,
        options: Iterable[str] | str = (),
        include_dirs: Iterable[PathLike] | PathLike = (),
        vendor: str | None = None,
        emulate: bool | str | Iterable[str] = False,
        sub_group_size: int | None = None,
    ) -> None:
        self._compile(source, defines, options, include_dirs, vendor, emulate, sub_group_size)
        self.name = self._choose(name)

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        name: str | None = None,
        *,
        defines: Mapping[str, object] | None = None,
        options: Iterable[str] | str = (),
        include_dirs: Iterable[PathLike] | PathLike = (),
        vendor: str | None = None,
        emulate: bool | str | Iterable[str] = False,
        sub_group_size: int | None = None,
    ) -> Self:
        """A kernel from a UTF-8 file. Headers are sought beside the file first."""
        settings: dict[str, Any] = {"options": options, "include_dirs": include_dirs}
        settings |= {"emulate": emulate, "sub_group_size": sub_group_size}
        return cls(Source.from_file(path), name, defines=defines, vendor=vendor, **settings)

    @classmethod
    def _all(cls, source: str | Source, **settings: Any) -> list[Self]:
        """Every kernel in a source, from one build."""
        shared = cls.__new__(cls)
        shared._compile(source, **settings)
        kernels = [cls.__new__(cls) for _ in shared._names()]
        for kernel, name in zip(kernels, shared._names(), strict=True):
            vars(kernel).update(vars(shared), name=name)
        return kernels

    @property
    def source(self) -> str:
        return self._source.text

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._parameters(current_device())

    @property
    def features(self) -> dict[str, str]:
        """Each extension that a vendor's kernel uses, and how the current device provides it."""
        return self._features(self._source_on(current_device()))

    def listing(self) -> Listing:
        """The source, with the branches of #if that are not compiled dimmed."""
        return advice.listing(*self._text_on(current_device()))

    def __repr__(self) -> str:
        declared = ", ".join(parameter.declaration for parameter in self.parameters)
        how = label(self.features)
        return f"<Kernel {self.name}({declared}){f': {how}' if how else ''}>"

    def __call__(
        self,
        *arguments: Any,
        global_size: Any = None,
        local_size: Any = None,
        global_offset: Any = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        layouts: Layouts | None = None,
        isolated: bool | None = None,
    ) -> Run:
        """Run once and update the arrays in place. After an error they are as they were.

        With pyopencl arrays it runs on their queue and unprotected, unless `isolated` is True.
        """
        queue = shared_queue(arguments)
        device = describe(queue.device) if queue else current_device()
        on_device = queue is not None and not isolated
        call = self._call(device, arguments, layouts, global_size, local_size)
        binding = _bound(call, on_device)
        plan = self._plan(binding, device, call, global_offset, timeout)

        if on_device:
            arrays = {name: a for name, a in binding.targets.items() if is_device_array(a)}
            with closing(bind(plan, queue, arrays)) as executor:
                run = executor.run()
                memory = {name: executor.read(name) for name in binding.targets.keys() - arrays}
        else:
            with plan.load(isolated=isolated) as loaded:
                run = loaded.run()
                memory = {name: loaded.read(name, packed=True) for name in binding.targets}
        binding.write_back(memory)
        how = label(self._features(plan.launches[0].source))
        return replace(run, label=how, notes=plan.notes)

    def plan(
        self,
        *arguments: Any,
        global_size: Any = None,
        local_size: Any = None,
        global_offset: Any = None,
        layouts: Layouts | None = None,
        flops: float | None = None,
        timeout: float | None = DEFAULT_TIMEOUT,
        device: Any = None,
    ) -> Plan:
        """This call as a Plan, with copies of the arrays.

        `layouts` maps a parameter to a layout's name, to have its array packed, or to a Layout,
        whose array may also be flat and packed already.
        """
        queue = shared_queue(arguments)
        device = describe(queue.device) if queue and device is None else resolve(device)
        call = self._call(device, arguments, layouts, global_size, local_size)
        return replace(self._plan(_bound(call), device, call, global_offset, timeout), flops=flops)

    def _call(
        self, device: Device, arguments: Any, layouts: Any, global_size: Any, local_size: Any
    ) -> Call:
        if global_size is None:
            raise MissingArgument(
                f"{self.name} needs global_size=, the number of work-items to run. For one to each "
                "element of an array, pass global_size=array.size."
            )
        whole = as_size("global_size", global_size, 0)
        group = None if local_size is None else as_size("local_size", local_size, 1)
        call = Call(self.name, self._parameters(device), arguments, layouts or {}, whole, group)
        source = self._source_on(device)
        return source.complete(call, self._defines) if isinstance(source, Port) else call

    def _plan(
        self, binding: Binding, device: Device, call: Call, offset: Any, timeout: object
    ) -> Plan:
        limits, whole = self._built(device).kernels[self.name], call.global_size
        group = launchable_local_size(self.name, whole, call.local_size, limits, device)
        source = self._source_on(device)
        offset, lanes = as_offset(offset, whole), self._sub_group_size
        notes: tuple[str, ...] = ()
        if isinstance(source, Port):
            assumed = sub_group_notes(source, self.name, self._defines, lanes)
            source, group, notes = source.launched(replace(call, local_size=group), self._defines)
            notes += assumed
        arguments, how = tuple(binding.arguments), label(self._features(source))
        settings = self._defines, self._options
        declared = dict(enumerate(call.parameters))
        more: Any = {"global_offset": offset, "sub_group_size": lanes, "_parameters": declared}
        launch = Launch(source, self.name, arguments, whole, group, *settings, **more)
        return Plan(
            tuple(binding.buffers.values()),
            (launch,),
            device,
            name=f"{self.name} [{how}]" if how else self.name,
            notes=notes,
            bytes=sum(buffer.nbytes for buffer in binding.buffers.values()),
            timeout=checked_timeout(timeout),
            _aliases=binding.aliases,
        )

    def _compile(
        self,
        source: str | Source,
        defines: Mapping[str, object] | None = None,
        options: Iterable[str] | str = (),
        include_dirs: Iterable[PathLike] | PathLike = (),
        vendor: str | None = None,
        emulate: bool | str | Iterable[str] = False,
        sub_group_size: int | None = None,
    ) -> None:
        if not isinstance(defines, Mapping | None):
            raise ArgumentError(f"defines is {defines!r}; give a dict, such as {{'TILE': 16}}.")
        if isinstance(source, str) and re.fullmatch(r"[^\n;{]+\.cl", source):
            raise ArgumentError(f"{source!r} looks like a path. Use Kernel.from_file({source!r}).")
        self._options, macros, folders = _split_options(options)
        self._defines = {**macros, **(defines or {})}
        if not isinstance(include_dirs, Iterable | os.PathLike):
            raise ArgumentError(f"include_dirs is {include_dirs!r}; give a list of folders.")
        folders += [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
        if isinstance(source, Source):
            self._source = source._searching(folders) if folders else source
        else:
            self._source = Source(source, include_dirs=[*folders, Path.cwd()])
        self._sub_group_size = checked_sub_group_size(sub_group_size)
        if vendor is not None or emulate or sub_group_size:
            self._source = Port(self._source, vendor, emulate, self._sub_group_size)
        self._builds: dict[Device, Built] = {}
        warn_of(self._built(current_device()).warnings)

    def _with_defines(self, defines: Mapping[str, object]) -> Self:
        """This kernel with some macros changed. It is built when it is first planned."""
        changed = copy.copy(self)
        changed._defines = {**self._defines, **defines}
        changed._builds = {}
        return changed

    def _built(self, device: Device) -> Built:
        if device not in self._builds:
            try:
                program = self._source_on(device)._program(self._defines)
                self._builds[device] = Compiler(device, self._options).build(program)
            except BuildError as error:
                raise advice.explained(error, *self._text_on(device)) from None
        return self._builds[device]

    def _source_on(self, device: Device) -> Source:
        if not isinstance(self._source, Port):
            return self._source
        compiler = Compiler(device, self._options)
        if device.kind == "interpreter":
            return self._source.natively(compiler, device.extensions)
        return self._source.on(compiler, device.extensions, device.kind == "cpu", device._is_pocl)

    def _text_on(self, device: Device) -> tuple[Source, Mapping[str, object], Compiler]:
        return self._source_on(device), self._defines, Compiler(device, self._options)

    def _features(self, source: Source) -> dict[str, str]:
        return source.features(self.name, self._defines) if isinstance(source, Port) else {}

    def _parameters(self, device: Device) -> tuple[Parameter, ...]:
        if self.name not in self._built(device).kernels:
            raise BuildError(f"On {device}, {self._source.name} has no kernel {self.name}.")
        source = self._source_on(device)
        if isinstance(source, Port):
            return source.parameters(self.name, self._defines)
        return Compiler(device, self._options).signature(source._program(self._defines), self.name)

    def _names(self) -> list[str]:
        names = list(self._built(current_device()).kernels)
        if not names:
            error = BuildError(
                f"{self._source.name} yields no kernel under the defines {self._defines}. Check "
                "the #if around it, and that the function is marked `kernel`."
            )
            raise advice.explained(error, *self._text_on(current_device()))
        return names

    def _choose(self, name: str | None) -> str:
        names = self._names()
        if name in names or (name is None and len(names) == 1):
            return name or names[0]
        problem = "has several kernels" if name is None else f"has no kernel {name!r}"
        why = advice.where_hidden(str(name), *self._text_on(current_device())) if name else ""
        raise ArgumentError(f"{self._source.name} {problem}. Name one of: {', '.join(names)}.{why}")


def _bound(call: Call, on_device: bool = False) -> Binding:
    values = call.parameters, call.arguments, call.layouts
    binding = bind_arguments(call.entry, *values, on_device=on_device)
    binding.aliases |= {name: binding.aliases.get(to, to) for name, to in call.aliases.items()}
    return binding


def _split_options(
    options: Iterable[str] | str,
) -> tuple[tuple[str, ...], dict[str, object], list[PathLike]]:
    """Take -D and -I out of the build options: the signature depends on them too."""
    try:
        words = iter(shlex.split(options) if isinstance(options, str) else list(options))
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"Cannot read the options {options!r}: {error}.") from None
    others: list[str] = []
    macros: dict[str, object] = {}
    folders: list[PathLike] = []
    for word in map(str, words):
        if word.startswith("-D"):
            macro, equals, value = (word[2:].strip() or next(words, "")).partition("=")
            macros[macro] = value if equals else 1
        elif word.startswith("-I"):
            folders.append(word[2:].strip() or next(words, "."))
        else:
            others.append(word)
    return tuple(others), macros, folders
