"""The bias and activation that end most operations."""

from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit.errors import ArgumentError
from clkit.ops.framework.launching import constant
from clkit.ops.framework.operands import per_channel, zero_padded
from clkit.runtime.plan import Buffer

# In the order of the enum in activation.h.
ACTIVATIONS = (None, "relu", "relu6", "prelu")


class Epilogue:
    def __init__(
        self, channels: int, bias: Any = None, activation: str | None = None, slope: Any = None
    ) -> None:
        self.activation = one_of("activation", activation, ACTIVATIONS)
        if activation == "prelu" and slope is None:
            raise ArgumentError("activation='prelu' needs slope=, one number for each channel.")
        if activation != "prelu" and slope is not None:
            raise ArgumentError(
                f"slope is for activation='prelu', but activation is {activation!r}."
            )
        self.bias = per_channel("bias", 0.0 if bias is None else bias, channels)
        self.slope = (
            np.zeros(0, "float32") if slope is None else per_channel("slope", slope, channels)
        )

    def reference(self, sums: np.ndarray) -> np.ndarray:
        """Finish float64 sums whose axis 1 is the channel."""
        along_channels = (-1, *[1] * (sums.ndim - 2))
        values = sums + self.bias.reshape(along_channels)
        if self.activation == "prelu":
            return np.where(values < 0, values * self.slope.reshape(along_channels), values)
        return activate(values, self.activation)

    def arguments(self, multiple: int = 1, groups: int = 1) -> tuple[Buffer, Buffer, int]:
        """A kernel's bias, slope and activation. Each group is padded with zeros to a multiple."""

        def padded(values: np.ndarray) -> np.ndarray:
            return zero_padded(values.reshape(groups, len(values) // groups), 1, multiple).ravel()

        bias, slope = constant("bias", padded(self.bias)), constant("slope", padded(self.slope))
        return bias, slope, ACTIVATIONS.index(self.activation)

    def settings(self) -> dict[str, Any]:
        slope = self.slope if self.activation == "prelu" else None
        return {"bias": self.bias, "activation": self.activation, "slope": slope}


def activate(values: np.ndarray, activation: str | None) -> np.ndarray:
    if activation is None:
        return values
    return np.clip(values, 0, 6 if activation == "relu6" else None)
