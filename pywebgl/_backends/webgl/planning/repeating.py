"""Normalising one short row in one draw, as a decoder does twice in each layer.

A sum of squares that only scales its own row is worked out again for each texel of that row, which costs
no more than a second draw. The sum and the steps after it are given the row's shape, so that they fuse.
"""

import math

from ...._ir import Graph, Instruction
from ...._ir import primitives as ir

_LONGEST_ROW = 1024


def with_sums_repeated(graph: Graph) -> Graph:
    """In the result, a `Reduce` may have the shape of its input, with the sum in every element."""
    steps = list(graph.instructions)
    sums = [at for at, step in enumerate(steps) if type(step.op) is ir.Reduce and _of_one_row(steps, step)]
    if not sums:
        return graph
    users: list[set[int]] = [set() for _ in steps]
    for at, step in enumerate(steps):
        for source in step.inputs:
            users[source].add(at)
    for at in sums:
        row, scalars = steps[steps[at].inputs[0]].shape, []
        while steps[at].shape != row and len(users[at]) == 1 and at not in graph.outputs:
            scalars.append(at)
            (at,) = users[at]
            if type(steps[at].op) is not ir.Elementwise or steps[at].shape not in (row, (1,) * len(row)):
                break
        else:
            for scalar in scalars if steps[at].shape == row else ():
                steps[scalar] = steps[scalar]._replace(shape=row)
    return graph._replace(instructions=tuple(steps))


def _of_one_row(steps: list[Instruction], step: Instruction) -> bool:
    source = steps[step.inputs[0]]
    return (
        source.op.name == "square"
        and source.dtype == "float32"
        and (step.op.kind, step.op.axes, step.op.keepdims) == ("sum", (len(source.shape) - 1,), True)
        and 1 < source.shape[-1] == math.prod(source.shape) <= _LONGEST_ROW
    )
