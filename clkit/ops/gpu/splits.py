"""A sum that several work-groups share, for a product with too few tiles to fill a GPU."""

from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.launching import Step, launch, scratch
from clkit.runtime.plan import Buffer


def split_sum(
    splits: int, output: Buffer, epilogue: Epilogue, inner: int, multiple: int
) -> tuple[Buffer, list[Step]]:
    """Where the product goes, and the launch that adds up its parts, if there are several.

    `inner` outputs in a row have the same channel. The bias is padded to a `multiple`.
    """
    if splits == 1:
        return output, []
    count = output.layout.size
    partial = scratch("partial", (splits, count))
    finish = launch(
        "matmul/gpu_splits.cl",
        *(partial, *epilogue.arguments(multiple), output),
        *(splits, count, inner, len(epilogue.bias)),
        items=(count,),
        group=(256,),
    )
    return partial, [finish]
