"""A use of an image that OpenCL leaves undefined, in words."""

from clkit._display import format_shape
from clkit.interpreter.record import Misuse, Reason
from clkit.layouts.pixels import KINDS
from clkit.runtime.handover import format_value

_STORIES: dict[Reason, tuple[str, str]] = {
    "read outside": (
        "reads {name} at {place}, but its {size}",
        "With {sampler}, that is undefined. Test the coordinates, or use CLK_ADDRESS_CLAMP, "
        "which gives zeros outside.",
    ),
    "write outside": (
        "writes {name} at {place}, but its {size}",
        "Usually the grid was rounded up, and a bounds test is missing. No sampler guards a write.",
    ),
    "not finite": (
        "reads {name} at {place}",
        "A coordinate that is NaN or infinite is undefined with any sampler.",
    ),
    "channel type": (
        "uses {function} on {name}, whose channels are {type}",
        "That is undefined: the bits are not converted. Use {instead}, or give the image "
        "another dtype or `normalized`.",
    ),
    "half of float": (
        "uses {function} on {name}, whose channels are FLOAT",
        "OpenCL defines it only for half and normalised channels. The trace converts the values, "
        "as a stand-in does.",
    ),
    "whole coordinates": (
        "gives whole-number coordinates with {sampler}",
        "They need CLK_NORMALIZED_COORDS_FALSE, CLK_FILTER_NEAREST and no repeating. Or pass "
        "floats: a pixel's centre is at x + 0.5f.",
    ),
    "blended integers": (
        "uses {function} with {sampler}",
        "Integers cannot be blended. Use CLK_FILTER_NEAREST, or read_imagef on normalised ones.",
    ),
    "repeated pixels": (
        "reads {name} with {sampler}",
        "Repeating is defined only with CLK_NORMALIZED_COORDS_TRUE.",
    ),
}


def describe_misuse(misuse: Misuse) -> tuple[str, str]:
    """What the work-item does, and what to say of it."""
    format, function = misuse.format, misuse.node.detail
    words = {
        "name": misuse.image,
        "place": format_value(misuse.place if len(misuse.place) > 1 else misuse.place[0]),
        "size": f"{' × '.join(KINDS[format.kind])} is {format_shape(format.size)}",
        "sampler": misuse.sampler or "no sampler",
        "function": function,
        "type": format.channel_type,
        "instead": f"{function.partition('image')[0]}image{misuse.instead}",
    }
    action, cause = _STORIES[misuse.reason]
    return action.format_map(words), cause.format_map(words)
