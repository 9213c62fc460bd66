"""Deciding which results are stored. Every other one is computed inside the kernel that needs it.

One pass from the outputs backwards. Views always fold into loads. Elementwise work joins the expression
of its consumers when they agree on one, or when it is cheap enough to repeat. A heavy primitive becomes
the core of the one expression that uses it, which is then its tail.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...._ir import Graph, Instruction, Shape
from ...._ir import primitives as ir
from ...._ir.dtypes import FLOAT64
from ...._ir.primitives import MOVEMENTS, POINTWISE, SOURCES
from ...._ir.shapes import only_splits
from ..kernels.work import row_code, row_cost
from .attention import SoftmaxMatmul
from .norms import NormedProduct

TAKE_TAILS = frozenset(
    {ir.Reduce, ir.Matmul, ir.PackedMatmul, ir.PackedRows, ir.Conv, ir.ConvWeightGrad, ir.Pool, ir.Unpool}
) | {SoftmaxMatmul, NormedProduct}

# A shader has 16 samplers. A reduction's head and tail share them.
_MOST_LOADS, _MOST_TAIL_LOADS, _MOST_HEAD_LOADS = 12, 7, 8
_MOST_STEPS = 48
# Drivers inline every library function, and their time to compile grows faster than the text. This is four
# sines. A tiled kernel has a copy of its tail for each target.
_MOST_CODE, _MOST_CODE_IN_A_TILE = 2000, 1000
_CHEAP, _LOAD = 4, 2  # work up to `_CHEAP` is repeated rather than stored, with `_LOAD` for each full load
_LARGE = 4096
# A 64-bit result of these would take two draws, each with all the work.
_FILL_TARGETS = (ir.Matmul, ir.Conv, SoftmaxMatmul)
_HEADS = {ir.Reduce: 0, ir.Update: 1}  # the input that such a kernel works out for itself


class Move(NamedTuple):
    op: ir.Movement
    source: Shape
    shape: Shape


Chain = tuple[Move, ...]  # from a result's own shape to that of the expression that uses it


class _Body:
    """The running size of one expression."""

    __slots__ = ("code", "fixed", "has_core", "leaves", "most_leaves", "root", "steps")

    def __init__(self, root: int, fixed: bool, most_leaves: int, has_core: bool = False) -> None:
        self.root, self.fixed, self.most_leaves, self.has_core = root, fixed, most_leaves, has_core
        self.leaves: set[tuple[int, Chain]] = set()
        self.steps = self.code = 0


Use = tuple[_Body | None, Chain]  # None: the consumer reads textures only


class Fusion(NamedTuple):
    stored: list[bool]
    fixed: list[bool]  # worth keeping from run to run
    cores: dict[int, int]  # for the stored result of a tail, its heavy primitive


def through(step: Instruction, source: Instruction, chain: Chain) -> Chain:
    """The chain to an input of a view or of an elementwise step."""
    if type(step.op) in MOVEMENTS:
        if type(step.op) is ir.Reshape and step.shape == source.shape:
            return chain
        return (Move(step.op, source.shape, step.shape), *chain)
    return (
        chain
        if source.shape == step.shape
        else (Move(ir.Broadcast(step.shape), source.shape, step.shape), *chain)
    )


def fuse(graph: Graph, fixed_inputs: int) -> Fusion:
    steps = graph.instructions
    fixed, free = _fixed_steps(steps, fixed_inputs)
    uses = _use_counts(steps)
    cheap, own_tails = _cheap_steps(steps, uses), _ends_of_own_tails(steps, uses, fixed)
    stored, cores = [False] * len(steps), {}
    uses_of: list[dict[Use, None]] = [{} for _ in steps]
    outputs = set(graph.outputs)
    kept = outputs | own_tails

    def code(step: Instruction) -> int:
        if type(step.op) is not ir.Elementwise:
            return 0
        if (dtype := steps[step.inputs[-1]].dtype).itemsize < 8:
            return row_cost(step.op, dtype.kind)
        return row_code(step.op, tuple([steps[source].dtype for source in step.inputs]), step.dtype)

    def pass_on(at: int, body: _Body | None, chain: Chain) -> None:
        step = steps[at]
        if body is not None:
            body.leaves.discard((at, chain))
            body.steps += type(step.op) in POINTWISE
            body.code += code(step)
        for position, source in enumerate(step.inputs):
            if (
                type(steps[source].op) is ir.Constant
                and body is not None
                and (type(step.op) is not ir.Gather or position)
            ):
                continue
            if type(step.op) is ir.Gather and position == 0:
                assert body is not None
                uses_of[source][None, ()] = None
                body.leaves.add((-1 - at, chain))
                continue
            onward = through(step, steps[source], chain)
            uses_of[source][body, onward] = None
            if body is not None:
                body.leaves.add((source, onward))

    def can_join(at: int, body: _Body | None, chain: Chain) -> bool:
        if body is None or (fixed[at] and not free[at] and not body.fixed):
            return False
        grown = len(body.leaves) + (len(steps[at].inputs) - 1) * len(uses_of[at])
        return (
            grown <= body.most_leaves
            and body.steps < _MOST_STEPS
            and body.code + code(steps[at]) <= _MOST_CODE
            and _passes_work(chain, cheap[at], free[at])
        )

    def as_core(at: int) -> bool:
        if type(steps[at].op) not in TAKE_TAILS or len(uses_of[at]) > 1:
            return False
        ((body, chain),) = uses_of[at]
        if (
            body is None
            or body.has_core
            or fixed[at] != body.fixed
            or len(body.leaves) > _MOST_TAIL_LOADS + 1
            or (type(steps[at].op) in _FILL_TARGETS and _widens_to_64_bits(steps[at], steps[body.root]))
            or (body.code > _MOST_CODE_IN_A_TILE and type(steps[at].op) is not ir.Reduce)
        ):
            return False
        if not all(type(move.op) is ir.Reshape and _long(move.source) == _long(move.shape) for move in chain):
            return False
        body.leaves.discard((at, chain))
        body.has_core, body.most_leaves, cores[body.root] = True, _MOST_TAIL_LOADS, at
        return True

    for at in reversed(range(len(steps))):
        step, users = steps[at], uses_of[at]
        if at not in outputs and not users:
            continue
        if type(step.op) in SOURCES:
            stored[at] = type(step.op) is ir.Input or at in outputs or any(body is None for body, _ in users)
        elif type(step.op) in MOVEMENTS or type(step.op) in POINTWISE:
            stored[at] = at in kept or (
                type(step.op) in POINTWISE
                and not ((len(users) == 1 or cheap[at]) and all(can_join(at, *use) for use in users))
            )
            for use in [(_Body(at, fixed[at], _MOST_LOADS), ())] if stored[at] else users:
                pass_on(at, *use)
        else:
            stored[at] = at in kept or not as_core(at)
            for position, source in enumerate(step.inputs):
                if not is_uniform(step, position, steps[source]):
                    is_head = _HEADS.get(type(step.op)) == position
                    head = _Body(at, fixed[at], _MOST_HEAD_LOADS, has_core=True) if is_head else None
                    uses_of[source][head, ()] = None
    return Fusion(stored, fixed, cores)


def is_uniform(step: Instruction, position: int, source: Instruction) -> bool:
    """Whether an input is a constant parameter of a user's kernel, which needs no texture."""
    return (
        type(step.op) is ir.UserKernel
        and position >= len(step.op.kernel.inputs)
        and type(source.op) is ir.Constant
    )


def _widens_to_64_bits(source: Instruction, result: Instruction) -> bool:
    return result.dtype.itemsize == 8 > source.dtype.itemsize


def _long(shape: Shape) -> list[int]:
    return [size for size in shape if size > 1]


def _passes_work(chain: Chain, cheap: bool, free: bool) -> bool:
    """Whether work can be done after these moves, without much more of it and without copying its inputs."""
    for move in chain:
        if type(move.op) is ir.Broadcast:
            if math.prod(move.shape) > math.prod(move.source) and not (cheap and free):
                return False
        elif type(move.op) is ir.Slice:
            if any(new > old for old, new in zip(move.source, move.shape, strict=True)):
                return False
        elif type(move.op) is ir.Reshape and not only_splits(move.source, move.shape):
            return False
    return True


def _fixed_steps(steps: Sequence[Instruction], fixed_inputs: int) -> tuple[list[bool], list[bool]]:
    """Which steps follow from fixed inputs alone, and which from no input at all."""
    fixed: list[bool] = []
    free: list[bool] = []
    for step in steps:
        if type(step.op) is ir.Input:
            fixed.append(step.op.slot < fixed_inputs)
            free.append(False)
            continue
        # Narrow weights stay narrow: they are widened on each run.
        widens = type(step.op) is ir.Cast and step.dtype.itemsize > steps[step.inputs[0]].dtype.itemsize
        fixed.append(
            all(map(fixed.__getitem__, step.inputs)) and not (widens and math.prod(step.shape) > _LARGE)
        )
        free.append(all(map(free.__getitem__, step.inputs)))
    return fixed, free


def _use_counts(steps: Sequence[Instruction]) -> list[int]:
    uses = [0] * len(steps)
    for step in steps:
        for source in set(step.inputs):
            uses[source] += 1
    return uses


def _ends_of_own_tails(steps: Sequence[Instruction], uses: list[int], fixed: list[bool]) -> set[int]:
    """Where a heavy primitive's elementwise work runs into another's, and so should be stored.

    That takes no more draws than storing the primitive bare, and a network's layers then come out alike
    and share programs. Of two that meet, the one with the larger last operand carries on.
    """
    ends: set[int] = set()
    tails: dict[int, tuple[int, int]] = {}  # for a step in a tail: that size, and its last step but reshapes
    for at, step in enumerate(steps):
        arriving = [
            tails[source]
            for source in step.inputs[type(step.op) is ir.Gather :]
            if source in tails and uses[source] == 1 and fixed[source] == fixed[at]
        ]
        if type(step.op) in TAKE_TAILS:
            tails[at] = (math.prod(steps[step.inputs[-1]].shape), at)
            if type(step.op) is ir.Reduce:
                ends.update(end for _, end in arriving)
        elif (
            type(step.op) is ir.Reshape
            and arriving
            and _long(step.shape) == _long(steps[step.inputs[0]].shape)
        ):
            tails[at] = arriving[0]
        elif type(step.op) in POINTWISE and arriving:
            whole = sorted({tail for tail in arriving if _long(steps[tail[1]].shape) == _long(step.shape)})
            if whole:
                tails[at] = (whole.pop()[0], at)
                ends.update(end for _, end in whole)
    return ends


def _cheap_steps(steps: Sequence[Instruction], uses: list[int]) -> list[bool]:
    work: list[int] = []
    for step in steps:
        if type(step.op) in MOVEMENTS:
            total = work[step.inputs[0]]
        elif type(step.op) in POINTWISE:
            total = 1 + 4 * _LOAD * (type(step.op) is ir.Gather)
            if step.dtype == FLOAT64 and type(step.op) is ir.Elementwise:  # far slower than a fetch
                total += _CHEAP
            for source in set(step.inputs):
                if steps[source].shape == step.shape:
                    is_stored = uses[source] > 1 and work[source] > _CHEAP
                    total += _LOAD if is_stored else work[source]
        else:  # a tail on a heavy primitive is free, so storing its result beats repeating it
            total = {ir.Input: _LOAD, ir.Constant: 0, ir.Iota: 0}.get(type(step.op), _CHEAP + 1)
        work.append(total)
    return [total <= _CHEAP for total in work]
