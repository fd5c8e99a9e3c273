"""A sampler: how a read turns coordinates into pixels."""

from dataclasses import KW_ONLY, dataclass

from clkit._arguments import one_of

__all__: list[str] = []

# In the order of their bits in a kernel's sampler_t.
ADDRESSING = ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
FILTERS = ("nearest", "linear")


@dataclass(frozen=True)
class Sampler:
    """An argument for a `sampler_t`.

    `addressing` says what lies outside the image: "none" leaves it undefined, "clamp" gives zeros,
    "clamp_to_edge" the nearest pixel, and "repeat" and "mirrored_repeat" more copies of it.
    `filter` is "nearest" or "linear". With `normalized`, coordinates run from 0 to 1.
    """

    addressing: str = "clamp"
    filter: str = "nearest"
    _: KW_ONLY
    normalized: bool = False

    def __post_init__(self) -> None:
        one_of("addressing", self.addressing, ADDRESSING)
        one_of("filter", self.filter, FILTERS)
        object.__setattr__(self, "normalized", one_of("normalized", self.normalized, (False, True)))

    def __str__(self) -> str:
        coordinates = f"CLK_NORMALIZED_COORDS_{self.normalized}"
        return f"{coordinates} | CLK_ADDRESS_{self.addressing} | CLK_FILTER_{self.filter}".upper()

    @property
    def _repeats(self) -> bool:
        return self.addressing in ("repeat", "mirrored_repeat")

    @property
    def _bits(self) -> int:
        """As kernels/interpreter/language.h defines them."""
        filtering = 0x10 << FILTERS.index(self.filter)
        return self.normalized | ADDRESSING.index(self.addressing) << 1 | filtering

    @classmethod
    def _from_bits(cls, bits: int) -> "Sampler":
        addressing = ADDRESSING[min(bits >> 1 & 7, len(ADDRESSING) - 1)]
        return cls(addressing, FILTERS[bits >> 5 & 1], normalized=bool(bits & 1))
