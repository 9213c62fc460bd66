"""From a fused graph to launches."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...._primitives import MOVEMENTS, Graph, Instruction
from ..kernels.access import Access, Value
from ..kernels.custom import custom
from ..kernels.expression import Expression, Scalar, Step
from ..kernels.launch import Launch, Launches, Method, Site
from ..kernels.map import flattened, map_elements, reshaped
from ..kernels.reduce import reduce
from ..storage import Layout, Traits
from .fusion import ELEMENTWISE, Chain, fuse, is_uniform, through


def _heavy(launches: Launches, step: Instruction, inputs: list[Access], tail: Expression) -> Value:
    """Only the primitives in `fusion.TAKE_TAILS` are given a tail that does anything.

    A page compiles each module that it imports, so a kernel is imported when it is first needed.
    """
    match step.op, step.params:
        case "matmul", ():
            from ..kernels.matmul import matmul

            return matmul(launches, inputs[0], inputs[1], step.shape, tail)
        case "conv", (window, groups):
            from ..kernels.convolution import conv

            return conv(launches, inputs[0], inputs[1], window, groups, step.shape, tail)
        case "pool", (kind, window):
            from ..kernels.pool import pool

            return pool(launches, kind, inputs[0], window, step.shape, tail)
        case "conv_weight_grad", (window, groups):
            from ..kernels.conv_weight_grad import conv_weight_grad

            return conv_weight_grad(launches, inputs[0], inputs[1], window, groups, step.shape, tail)
        case "unpool", (window,):
            from ..kernels.unpool import unpool

            return unpool(launches, inputs, window, step.shape, tail)
        case "scan", (kind, axis):
            from ..kernels.scan import scan

            return scan(launches, kind, inputs[0], axis)
        case "argsort", (descending,):
            from ..kernels.sort import argsort

            return argsort(launches, inputs[0], descending, step.shape)
        case "scatter", (kind,):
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
        if step.op == "input":
            (slot,) = step.params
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
        elif step.op in MOVEMENTS or step.op in ELEMENTWISE or not step.inputs:
            value = self._renamed(at) or map_elements(self.launches, self._expression(at), step.shape, flat)
        else:
            value = self._core(at, Expression.core(step.dtype))
        if len(self.launches.emitted) > first:
            value.fixed &= self.fusion.fixed[at]
        if self.fusion.uses[at] > 1:
            self.launches.unmixed.pop(value, None)
        self.values[at] = value

    def _renamed(self, at: int) -> Value | None:
        """A reshape of a stored result can share its texture, since a layout has a shape of its own."""
        while self.steps[at].op == "reshape":
            (at,) = self.steps[at].inputs
            if self.fusion.stored[at]:
                return self.values[at]
        return None

    def _core(self, at: int, tail: Expression) -> Value:
        step = self.steps[at]
        if step.op == "kernel":
            return self._custom(step)
        if step.op != "reduce":
            return _heavy(self.launches, step, [self.view(source) for source in step.inputs], tail)
        (source,), (kind, axes) = step.inputs, step.params
        head = _ExpressionBuilder(self, None)
        head.operand(source, ())
        return reduce(self.launches, kind, head.result(), self.steps[source].shape, axes, tail)

    def _custom(self, step: Instruction) -> Value:
        (kernel,) = step.params
        inputs = [self.view(source) for source in step.inputs[: len(kernel.inputs)]]
        params: list[tuple[Access | Scalar, np.dtype]] = []
        for position in range(len(inputs), len(inputs) + len(kernel.params)):
            at = step.inputs[position]
            source = self.steps[at]
            is_constant = is_uniform(step, position, source)
            params.append((Scalar(source.params[0]) if is_constant else self.view(at), source.dtype))
        return custom(self.launches, kernel, inputs, params, step.shape, step.dtype)

    def _expression(self, root: int, core: int | None = None) -> Expression:
        builder = _ExpressionBuilder(self, core)
        builder.compute(root, ())
        return builder.result()

    def view(self, at: int, chain: Chain = ()) -> Access:
        """A result that is stored, or is a view of one."""
        while not self.fusion.stored[at] and self.steps[at].op in MOVEMENTS:
            step = self.steps[at]
            (at,) = step.inputs
            chain = through(step, self.steps[at], chain)
        return self.moved(reshaped(self.launches, Access.whole(self.values[at]), self.steps[at].shape), chain)

    def moved(self, access: Access, chain: Chain) -> Access:
        for op, params, _, shape in chain:
            arguments: Any = params
            if op == "reshape":
                access = reshaped(self.launches, access, shape)
            elif op == "broadcast":
                access = access.broadcast(shape)
            elif op == "transpose":
                access = access.transpose(*arguments)
            else:
                access = access.slice(arguments[0], arguments[1], shape)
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
        while steps[at].op in MOVEMENTS and not stored[at]:
            step = steps[at]
            (at,) = step.inputs
            chain = through(step, steps[at], chain)
        key = (at, () if steps[at].op == "const" else chain)
        if key not in self._known:
            if stored[at] and steps[at].op not in ("const", "iota"):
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
        if step.op in MOVEMENTS:
            return operand(step.inputs[0])
        if step.op == "iota":
            return self._load(lowering.moved(Access.iota(step.shape, step.params[0]), chain))
        if step.op == "const":
            self._scalars.append(step.params[0])
            return self._add(Step("const", len(self._scalars) - 1, step.dtype))
        if step.op == "gather":
            index = operand(step.inputs[1])
            self._tables.append(flattened(lowering.launches, lowering.view(step.inputs[0])))
            return self._add(Step("gather", len(self._tables) - 1, step.dtype, (index,)))
        row = step.params[0] if step.op == "map" else None
        return self._add(Step(step.op, row, step.dtype, tuple(map(operand, step.inputs))))

    def _load(self, access: Access) -> int:
        self._loads.append(access)
        return self._add(Step("load", len(self._loads) - 1, access.dtype))

    def _add(self, step: Step) -> int:
        self._steps.append(step)
        return len(self._steps) - 1
