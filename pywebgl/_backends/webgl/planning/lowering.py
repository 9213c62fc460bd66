"""From a fused graph to launches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...._primitives import Graph, Instruction
from ...._primitives import primitives as ir
from ...._primitives.primitives import MOVEMENTS, POINTWISE
from ..kernels.access import Access, Value
from ..kernels.custom import custom
from ..kernels.expression import Expression, Scalar, Step
from ..kernels.launch import Launch, Launches, Method, Site
from ..kernels.map import flattened, map_elements, reshaped
from ..kernels.reduce import reduce
from ..storage import Layout, Traits
from .fusion import Chain, fuse, is_uniform, through


def _heavy(launches: Launches, step: Instruction, inputs: list[Access], tail: Expression) -> Value:
    """Only the primitives in `fusion.TAKE_TAILS` are given a tail that does anything.

    A page compiles each module that it imports, so a kernel is imported when it is first needed.
    """
    match step.op:
        case ir.Matmul():
            from ..kernels.matmul import matmul

            return matmul(launches, inputs[0], inputs[1], step.shape, tail)
        case ir.Conv(window, groups):
            from ..kernels.convolution import conv

            return conv(launches, inputs[0], inputs[1], window, groups, step.shape, tail)
        case ir.Pool(kind, window):
            from ..kernels.pool import pool

            return pool(launches, kind, inputs[0], window, step.shape, tail)
        case ir.ConvWeightGrad(window, groups):
            from ..kernels.conv_weight_grad import conv_weight_grad

            return conv_weight_grad(launches, inputs[0], inputs[1], window, groups, step.shape, tail)
        case ir.Unpool(window):
            from ..kernels.unpool import unpool

            return unpool(launches, inputs, window, step.shape, tail)
        case ir.Scan(kind, axis):
            from ..kernels.scan import scan

            return scan(launches, kind, inputs[0], axis)
        case ir.Argsort(descending):
            from ..kernels.sort import argsort

            return argsort(launches, inputs[0], descending, step.shape)
        case ir.Scatter(kind):
            from ..kernels.scatter import scatter

            return scatter(launches, kind, *inputs)
    raise NotImplementedError(f"{step.op} has no WebGL kernel")


class Lowered(NamedTuple):
    launches: list[Launch]
    inputs: list[Value | None]  # None for an input that is empty or unused
    outputs: list[Value | None]
    sites: dict[str, Site]


def lower(
    graph: Graph,
    layouts: Sequence[Layout | None],
    traits: Traits,
    tuned: Mapping[str, Method],
    fixed: int,
    flat: int,
) -> Lowered:
    """The first `fixed` inputs outlast a run, and the first `flat` outputs must have the flat layout."""
    lowering = _Lowering(graph, Launches(traits, tuned), fixed)
    inputs: list[Value | None] = [None] * len(layouts)
    flat_outputs = set(graph.outputs[:flat])
    for at, step in enumerate(graph.instructions):
        if not lowering.fusion.stored[at] or 0 in step.shape:
            continue
        if type(step.op) is ir.Input:
            slot = step.op.slot
            layout = layouts[slot]
            assert layout is not None
            lowering.values[at] = inputs[slot] = Value(layout, step.dtype, slot < fixed)
        else:
            lowering.store(at, at in flat_outputs)
    outputs = [lowering.values.get(at) for at in graph.outputs]
    for position, value in enumerate(outputs[:flat]):
        if value is not None:
            outputs[position] = flattened(lowering.launches, Access.whole(value)).stored
    return Lowered(_needed(lowering.launches.emitted, outputs), inputs, outputs, lowering.launches.sites)


def _needed(launches: list[Launch], outputs: list[Value | None]) -> list[Launch]:
    """Less those whose reader has taken over their work."""
    wanted = set(outputs)
    for launch in reversed(launches):
        if launch.output in wanted:
            wanted.update(launch.inputs)
    return [launch for launch in launches if launch.output in wanted]


class _Lowering:
    def __init__(self, graph: Graph, launches: Launches, fixed: int) -> None:
        self.steps = graph.instructions
        self.fusion = fuse(graph, fixed)
        self.launches = launches
        self.values: dict[int, Value] = {}

    def store(self, at: int, flat: bool) -> None:
        step, first = self.steps[at], len(self.launches.emitted)
        core = self.fusion.cores.get(at)
        if core is not None:
            value = self._core(core, self._expression(at, core))
        elif type(step.op) in MOVEMENTS or type(step.op) in POINTWISE or not step.inputs:
            value = self._renamed(at) or map_elements(self.launches, self._expression(at), step.shape, flat)
        else:
            value = self._core(at, Expression.core(step.dtype))
        if len(self.launches.emitted) > first:
            value.fixed &= self.fusion.fixed[at]
        self.values[at] = value

    def _renamed(self, at: int) -> Value | None:
        """A reshape of a stored result can share its texture, since a layout has a shape of its own."""
        while type(self.steps[at].op) is ir.Reshape:
            (at,) = self.steps[at].inputs
            if self.fusion.stored[at]:
                return self.values[at]
        return None

    def _core(self, at: int, tail: Expression) -> Value:
        step = self.steps[at]
        if type(step.op) is ir.UserKernel:
            return self._custom(step)
        if type(step.op) is not ir.Reduce:
            return _heavy(self.launches, step, [self.view(source) for source in step.inputs], tail)
        (source,), kind, axes = step.inputs, step.op.kind, step.op.axes
        head = _ExpressionBuilder(self, None)
        head.operand(source, ())
        return reduce(self.launches, kind, head.result(), self.steps[source].shape, axes, tail)

    def _custom(self, step: Instruction) -> Value:
        kernel = step.op.kernel
        inputs = [self.view(source) for source in step.inputs[: len(kernel.inputs)]]
        params: list[tuple[Access | Scalar, np.dtype]] = []
        for position in range(len(inputs), len(inputs) + len(kernel.params)):
            at = step.inputs[position]
            source = self.steps[at]
            is_constant = is_uniform(step, position, source)
            params.append((Scalar(source.op.slot) if is_constant else self.view(at), source.dtype))
        return custom(self.launches, kernel, inputs, params, step.shape, step.dtype)

    def _expression(self, root: int, core: int | None = None) -> Expression:
        builder = _ExpressionBuilder(self, core)
        builder.compute(root, ())
        return builder.result()

    def view(self, at: int, chain: Chain = ()) -> Access:
        """A result that is stored, or is a view of one."""
        while not self.fusion.stored[at] and type(self.steps[at].op) in MOVEMENTS:
            step = self.steps[at]
            (at,) = step.inputs
            chain = through(step, self.steps[at], chain)
        return self.moved(reshaped(self.launches, Access.whole(self.values[at]), self.steps[at].shape), chain)

    def moved(self, access: Access, chain: Chain) -> Access:
        for op, _, shape in chain:
            match op:
                case ir.Reshape():
                    access = reshaped(self.launches, access, shape)
                case ir.Broadcast():
                    access = access.broadcast(shape)
                case ir.Transpose(order):
                    access = access.transpose(order)
                case ir.Slice(starts, steps):
                    access = access.slice(starts, steps, shape)
        return access


class _ExpressionBuilder:
    def __init__(self, lowering: _Lowering, core: int | None) -> None:
        self._lowering, self._core = lowering, core
        self._steps: list[Step] = []
        self._loads: list[Access] = []
        self._scalars: list[int] = []
        self._tables: list[Access] = []
        self._known: dict[tuple[int, Chain], int] = {}

    def result(self) -> Expression:
        return Expression(tuple(self._steps), tuple(self._loads), tuple(self._scalars), tuple(self._tables))

    def operand(self, at: int, chain: Chain) -> int:
        """The position among the expression's steps of a result, moved by `chain`."""
        lowering = self._lowering
        steps, stored = lowering.steps, lowering.fusion.stored
        while type(steps[at].op) in MOVEMENTS and not stored[at]:
            step = steps[at]
            (at,) = step.inputs
            chain = through(step, steps[at], chain)
        key = (at, () if type(steps[at].op) is ir.Constant else chain)
        if key not in self._known:
            if stored[at] and type(steps[at].op) not in (ir.Constant, ir.Iota):
                self._known[key] = self._load(lowering.view(at, chain))
            else:
                self._known[key] = self.compute(at, chain)
        return self._known[key]

    def compute(self, at: int, chain: Chain) -> int:
        lowering = self._lowering
        step = lowering.steps[at]

        def operand(source: int) -> int:
            return self.operand(source, through(step, lowering.steps[source], chain))

        if at == self._core:
            return self._add(Step("core", None, step.dtype))
        if type(step.op) in MOVEMENTS:
            return operand(step.inputs[0])
        if type(step.op) is ir.Iota:
            return self._load(lowering.moved(Access.iota(step.shape, step.op.axis), chain))
        if type(step.op) is ir.Constant:
            self._scalars.append(step.op.slot)
            return self._add(Step("const", len(self._scalars) - 1, step.dtype))
        if type(step.op) is ir.Gather:
            index = operand(step.inputs[1])
            self._tables.append(flattened(lowering.launches, lowering.view(step.inputs[0])))
            return self._add(Step("gather", len(self._tables) - 1, step.dtype, (index,)))
        kind, row = ("map", step.op) if type(step.op) is ir.Elementwise else (step.op.name, None)
        return self._add(Step(kind, row, step.dtype, tuple(map(operand, step.inputs))))

    def _load(self, access: Access) -> int:
        self._loads.append(access)
        return self._add(Step("load", len(self._loads) - 1, access.dtype))

    def _add(self, step: Step) -> int:
        self._steps.append(step)
        return len(self._steps) - 1
