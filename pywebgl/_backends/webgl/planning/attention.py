"""Finding a softmax that only feeds a product, however the program spelled its attention."""

from collections import Counter
from typing import NamedTuple

from ...._ir import Graph, Instruction
from ...._ir import primitives as ir
from ...._ir.dtypes import FLOAT32
from ..traits import Traits
from .rewriting import redirect, source_of, use_counts


class SoftmaxMatmul(NamedTuple):
    """As `Matmul`, with the softmax of the first operand's rows in their place."""

    empty_rows_are_zero: bool  # and not NaN, if all their scores are -inf
    name: str = "softmax_matmul"


def with_softmaxes_joined(graph: Graph, traits: Traits) -> Graph:
    steps = list(graph.instructions)
    if not any(step.op.name == "exp" for step in steps):
        return graph
    uses = use_counts(graph)
    for at, step in enumerate(steps):
        if type(step.op) is not ir.Matmul or step.dtype != FLOAT32:
            continue
        weights, keys = step.inputs[0], steps[step.inputs[0]].shape[-1]
        while type(steps[weights].op) is ir.Reshape and uses[weights] == 1:
            (weights,) = steps[weights].inputs
        if uses[weights] > 1 or (found := _softmax(steps, uses, weights)) is None:
            continue
        from ..kernels.softmax_matmul import rows_in_a_fragment

        scores, guarded = found
        if steps[weights].shape[-1] == keys and rows_in_a_fragment(traits, step.shape, keys):
            steps[at] = step._replace(op=SoftmaxMatmul(guarded))
            redirect(steps, uses, weights, scores)
    return graph._replace(instructions=tuple(steps))


def _softmax(steps: list[Instruction], uses: Counter[int], at: int) -> tuple[int, bool] | None:
    """The scores and whether empty rows are guarded, if a step is a softmax of its last axis."""
    rows = (len(steps[at].shape) - 1,)

    def source(of: int | None, op: object, place: int = 0) -> int | None:
        return source_of(steps, of, op, place)

    total = source(at, "divide", 1)
    guarded = total is not None and steps[total].op.name == "total_or_one"
    powers = source(source(total, "total_or_one") if guarded else total, ir.Reduce("sum", rows, True))
    shifted = source(powers, "exp")
    scores, peak = source(shifted, "subtract"), source(shifted, "subtract", 1)
    greatest_of = source(source(peak, "peak_or_zero") if guarded else peak, ir.Reduce("max", rows, True))
    if scores is None or powers is None or (greatest_of, source(at, "divide")) != (scores, powers):
        return None
    return (scores, guarded) if uses[powers] == 2 else None  # a gradient needs them stored in any case
