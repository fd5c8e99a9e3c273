"""Turn the arrays in a call into a plan's buffers, and write the results back into them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from clkit._arguments import as_unmasked
from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.runtime.arguments import as_local, as_value, check_elements, check_triples
from clkit.runtime.builder import placeholder
from clkit.runtime.device_arrays import (
    copy_to_device,
    is_device_array,
    to_host,
)
from clkit.runtime.images import Image, as_image, as_sampler, image_format, own_layout
from clkit.runtime.plan import Argument, Buffer, Pixels
from clkit.source.signatures import Parameter

Layouts = Mapping[str, Layout | str]


@dataclass
class Binding:
    """The arguments of one call. `targets` are the caller's own arrays, by buffer name."""

    arguments: list[Argument] = field(default_factory=list)
    buffers: dict[str, Buffer] = field(default_factory=dict)
    targets: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def add_array(
        self, parameter: Parameter, value: Any, layout: Layout | str | None, on_device: bool
    ) -> None:
        target = _as_array(parameter, value)
        check_elements(parameter, target.dtype.newbyteorder("="))
        check_triples(parameter, target.shape, target.dtype)
        layout = _as_layout(parameter, layout, target.shape) or Layout.plain(target.shape)
        self.arguments.append(self._buffer(parameter, target, layout, on_device))

    def add_image(self, parameter: Parameter, image: Image, layout: Layout | str | None) -> None:
        target = _as_array(parameter, image.array)
        layout = _as_layout(parameter, layout, target.shape) or own_layout(parameter, target.shape)
        format = image_format(parameter, image, layout)
        self.arguments.append(Pixels(self._buffer(parameter, target, layout, False), format))

    def _buffer(self, parameter: Parameter, target: Any, layout: Layout, on_device: bool) -> str:
        name = parameter.name
        # The same array twice is one buffer, as it is one piece of memory.
        for other, earlier in self.targets.items():
            theirs = self.buffers[other].layout
            is_alike = theirs == layout or (theirs.is_plain and layout.is_plain)
            if is_alike and _same_view(earlier, target):
                self.aliases[name] = other
                if not parameter.const:
                    self.buffers[other] = replace(self.buffers[other], role="inout")
                return other

        stays = on_device and is_device_array(target)
        contents = (
            placeholder(target.shape, target.dtype)
            if stays
            else np.array(to_host(target), order="C")
        )
        if layout.shape != contents.shape == layout.image_shape:  # It is packed already.
            contents = contents.ravel()
        role = "input" if parameter.const else "inout"
        self.buffers[name] = Buffer(name, role, contents.dtype, layout, contents)  # type: ignore[arg-type]
        self.targets[name] = target
        return name

    def write_back(self, memory: Mapping[str, np.ndarray]) -> None:
        """Update the arrays that the kernel changed: all of them, or after an error none.

        `const` is no guide, since a kernel can cast it away.
        """
        changed = {}
        for name, flat in memory.items():
            buffer = self.buffers[name]
            assert buffer.contents is not None
            logical = buffer.contents.shape == buffer.layout.shape and not buffer.layout.is_plain
            values = buffer.layout.unpack(flat) if logical else flat.reshape(buffer.contents.shape)
            if values.tobytes() != buffer.contents.tobytes():
                changed[name] = values.reshape(self.targets[name].shape)

        on_host = [name for name in changed if not is_device_array(self.targets[name])]
        for name in on_host:
            if not self.targets[name].flags.writeable:
                raise ArgumentError(
                    f"The kernel wrote to `{name}`, which cannot be updated in place. "
                    f"Pass a writeable array, such as np.array({name})."
                )
        for one, other in combinations(on_host, 2):
            if np.shares_memory(self.targets[one], self.targets[other]):
                raise ArgumentError(
                    f"The kernel wrote to both `{one}` and `{other}`, which overlap in memory. "
                    "Pass a copy of one of them."
                )
        for name, values in changed.items():
            if name in on_host:
                self.targets[name][...] = values
            else:
                copy_to_device(self.targets[name], values)


def bind_arguments(
    entry: str,
    parameters: Sequence[Parameter],
    values: Sequence[Any],
    layouts: Layouts | None,
    *,
    on_device: bool = False,
) -> Binding:
    """With `on_device`, pyopencl arrays are left where they are."""
    if len(values) != len(parameters):
        declared = ", ".join(parameter.declaration for parameter in parameters)
        raise ArgumentError(
            f"{entry}({declared}) takes {len(parameters)} arguments, but was given {len(values)}."
        )
    layouts = layouts or {}
    if not isinstance(layouts, Mapping):
        raise ArgumentError(f"layouts is {layouts!r}; give a dict, such as {{'x': 'nChw8c'}}.")
    pointers = [p.name for p in parameters if p.space in ("global", "constant", "image")]
    for name in set(layouts) - set(pointers):
        raise ArgumentError(f"layouts names {name!r}; {entry}'s arrays are {', '.join(pointers)}.")

    binding = Binding()
    for parameter, value in zip(parameters, values, strict=True):
        if parameter.space == "private":
            binding.arguments.append(as_value(parameter, value))
        elif parameter.space == "local":
            binding.arguments.append(as_local(parameter, value))
        elif parameter.space == "sampler":
            binding.arguments.append(as_sampler(parameter, value))
        elif parameter.space == "image":
            binding.add_image(parameter, as_image(parameter, value), layouts.get(parameter.name))
        elif value is None:
            binding.arguments.append(None)
        else:
            binding.add_array(parameter, value, layouts.get(parameter.name), on_device)
    return binding


def _as_layout(parameter: Parameter, layout: object, shape: tuple[int, ...]) -> Layout | None:
    if isinstance(layout, Layout | None):
        return layout
    if not isinstance(layout, str):
        raise ArgumentError(
            f"layouts[{parameter.name!r}] is {layout!r}; give a Layout or its name."
        )
    return Layout(layout, shape)


def _as_array(parameter: Parameter, value: Any) -> Any:
    """An array that shares the caller's memory, or a read-only one if there is none to share."""
    if is_device_array(value) or type(value) is np.ndarray:
        return value
    if isinstance(value, Image):
        raise ArgumentError(
            f"`{parameter.declaration}` is a pointer, but it was given an Image. Check the "
            "arguments' order, or pass the image's .array."
        )
    if isinstance(value, list | tuple) and parameter.const:
        given = to_host(value)
        if given.dtype.kind in "biuf":  # A list has no dtype of its own to disagree with.
            number = replace(parameter, lanes=1)
            converted = [as_value(number, item) for item in given.flat]
            given = np.array(converted, parameter.dtype).reshape(given.shape)
        given.flags.writeable = False
        return given
    if hasattr(value, "__array__") and not isinstance(value, np.generic):
        array = as_unmasked(value)
        # One that hands out a new copy each time would silently lose what the kernel writes.
        if array.size and not np.may_share_memory(array, as_unmasked(value)):
            array.flags.writeable = False
        return array
    raise ArgumentError(
        f"`{parameter.declaration}` needs an array, but it was given a {type(value).__name__}. "
        f"Check the arguments' order, or pass np.array({parameter.name}, np.{parameter.dtype})."
    )


def _same_view(one: Any, other: Any) -> bool:
    if is_device_array(one) or is_device_array(other):
        keys = ("base_data", "offset", "shape", "strides", "dtype")
        both = is_device_array(one) and is_device_array(other) and one.size
        return bool(both) and all(getattr(one, key) == getattr(other, key) for key in keys)
    if one.size and one.flags.c_contiguous and other.flags.c_contiguous and one.dtype.isnative:
        # Whatever their shapes and types, they are the same bytes.
        same = (one.ctypes.data, one.nbytes) == (other.ctypes.data, other.nbytes)
        return same and other.dtype.isnative
    return bool(one.size) and all(
        one.__array_interface__[key] == other.__array_interface__[key]
        for key in ("data", "shape", "strides", "typestr")
    )
