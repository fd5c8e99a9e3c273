"""The input and output transforms as launches of their own, around any batched product."""

import math

from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import Step, given, launch
from clkit.ops.framework.tiling import Tiling
from clkit.runtime.plan import Buffer
from clkit.source.numeric_types import C_NAMES


def tile_count(p: Convolution, tiling: Tiling) -> int:
    return p.batch * tiling.tiles(p.out).area


def accurate_tiles(p: Convolution) -> list[int]:
    """Sides whose relative error stays below 1e-5, or for 5×5 below 2e-5. It grows with the sum."""
    most_channels = {2: math.inf, 3: 2048, 4: 1536}
    if p.taps == (3, 3):
        most_channels |= {5: 768, 6: 384}
    return [m for m, most in most_channels.items() if p.channels <= most]


def input_step(p: Convolution, tiling: Tiling, patches: Buffer, first_tile: int = 0) -> Step:
    """Fill patches (planes, channels, a column for each tile from the first)."""
    pitch = patches.layout.shape[-1]
    return launch(
        "conv2d/winograd_input.cl",
        *(given("x", p.x), patches, p.channels, p.size, p.padding),
        *(tiling.tiles(p.out), first_tile, tile_count(p, tiling), pitch),
        items=(pitch * p.channels,),
        group=(128,),
        defines={**tiling.defines(), "TRANSFORMED": C_NAMES[patches.dtype]},
        headers=tiling.headers(),
    )


def output_step(
    p: Convolution,
    tiling: Tiling,
    products: Buffer,
    first_tile: int = 0,
    file: str = "conv2d/winograd_output.cl",
) -> Step:
    """Make the output from products (planes, filters, a column for each tile from the first)."""
    pitch = products.layout.shape[-1]
    return launch(
        file,
        *(products, *p.epilogue.arguments(), p.output(), p.filters, p.out),
        *(tiling.tiles(p.out), first_tile, tile_count(p, tiling), pitch),
        items=(pitch * p.filters,),
        group=(128,),
        defines={**tiling.defines(), "TRANSFORMED": C_NAMES[products.dtype]},
        headers=tiling.headers(),
    )
