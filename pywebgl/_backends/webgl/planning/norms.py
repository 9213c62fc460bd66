"""Taking an RMS norm into the products that follow it, as a decoder has twice in each layer.

A product with one vector reads all of that vector anyway. So it can add up the squares on the way and scale
its result, and the norm needs no draw. The price is a fetch of the gain beside each one of the vector.
"""

import math
from collections import Counter
from typing import NamedTuple

from ...._ir import Graph, Instruction
from ...._ir import primitives as ir
from ...._ir.dtypes import FLOAT32
from ..traits import Traits
from .rewriting import source_of, use_counts

_MOST_MULTIPLY_ADDS = 2**22  # of all the products together: beyond it the gain's fetches outlast a draw
_MOST_STEPS = 6  # from the sum of squares to the factor


class NormedProduct(NamedTuple):
    """`product` of `x * gain` times a factor. Its inputs are `x`, `gain` and the matrix's parts."""

    product: ir.PackedMatmul
    squares: int  # the step that sums those of `x`
    factor: int  # the step that follows from it and from constants
    name: str = "normed_product"


def with_norms_joined(graph: Graph, traits: Traits) -> Graph:
    """A GPU shares one vector's sum among its lanes, and then no fragment reads all of it."""
    steps = list(graph.instructions)
    if not traits.has_few_lanes or not any(type(step.op) is ir.PackedMatmul for step in steps):
        return graph
    from ..kernels.packed_vector import can_normalise

    uses, followers = use_counts(graph), dict[int, list[int]]()
    for at, step in enumerate(steps):
        if type(step.op) is ir.PackedMatmul and step.op.transposed and step.shape[0] == 1:
            vector = step.inputs[0]
            while type(steps[vector].op) is ir.Reshape and uses[vector] == 1:
                (vector,) = steps[vector].inputs
            if can_normalise(step.op.packing):
                followers.setdefault(vector, []).append(at)
    for vector, products in followers.items():
        work = sum([steps[at].op.packing.rows * steps[at].op.packing.columns for at in products])
        if (
            uses[vector] == len(products)
            and work <= _MOST_MULTIPLY_ADDS
            and (found := _norm(steps, uses, vector))
        ):
            x, gain, squares, factor = found
            for at in products:
                op, inputs = NormedProduct(steps[at].op, squares, factor), (x, gain, *steps[at].inputs[1:])
                steps[at] = steps[at]._replace(op=op, inputs=inputs)
    return graph._replace(instructions=tuple(steps))


def _norm(steps: list[Instruction], uses: Counter[int], at: int) -> tuple[int, int, int, int] | None:
    """`x`, `gain`, the sum of squares and the factor, if a step is `x * factor * gain`.

    Nothing else may need the steps on the way to the factor.
    """
    scaled, gain = source_of(steps, at, "multiply"), source_of(steps, at, "multiply", 1)
    x, factor = source_of(steps, scaled, "multiply"), source_of(steps, scaled, "multiply", 1)
    if scaled is None or x is None or gain is None or factor is None or uses[scaled] > 1:
        return None
    *_, size = shape = steps[at].shape
    if any(steps[row].dtype != FLOAT32 or steps[row].shape[-1:] != (size,) for row in (x, gain)):
        return None
    squares = factor
    for _ in range(_MOST_STEPS):
        varying = [source for source in steps[squares].inputs if type(steps[source].op) is not ir.Constant]
        if type(steps[squares].op) is not ir.Elementwise or len(varying) != 1 or uses[squares] > 1:
            break
        (squares,) = varying
    along_the_row = ir.Reduce("sum", (len(steps[x].shape) - 1,), True)
    is_norm = source_of(steps, source_of(steps, squares, along_the_row), "square") == x
    is_one_row = math.prod(shape) == size and math.prod(steps[factor].shape) == 1
    return (x, gain, squares, factor) if is_norm and is_one_row and uses[squares] == 1 else None
