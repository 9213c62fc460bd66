"""From a fused graph to launches."""

from typing import NamedTuple

from ...._ir import Graph
from ...._ir import primitives as ir
from ...._ir.primitives import MOVEMENTS, POINTWISE
from ..kernels.access import Access, Value
from ..kernels.expression import Expression, Term
from ..kernels.launch import Choice, Launch, Launches, Tuned
from ..kernels.map import copied, flattened, map_elements, reshaped
from ..storage import Layout
from ..traits import Traits
from .attention import with_softmaxes_joined
from .fusion import Chain, fuse, through
from .kernel_table import ALL_KERNELS
from .norms import with_norms_joined
from .repeating import with_sums_repeated
from .stream import constant_places


class Request(NamedTuple):
    """All that a plan depends on, and so its key."""

    graph: Graph
    layouts: tuple[Layout | None, ...]  # of the inputs
    fixed: int | None = None  # the leading inputs that outlast a run; None keeps nothing between runs
    flat: int = 0  # the leading outputs that must have the flat layout
    spent: tuple[int, ...] = ()  # the inputs that may be drawn over


class Lowered(NamedTuple):
    launches: list[Launch]
    inputs: list[Value | None]  # None for an input that is empty or unused
    outputs: list[Value | None]
    choices: dict[str, Choice]


def lower(request: Request, traits: Traits, tuned: Tuned = lambda key: None) -> Lowered:
    graph = with_norms_joined(with_softmaxes_joined(request.graph, traits), traits)
    graph, fixed = with_sums_repeated(graph), request.fixed or 0
    launches = Launches(traits, tuned, request.fixed is not None, constant_places(graph))
    lowering = _Lowering(graph, launches, fixed)
    inputs: list[Value | None] = [None] * len(request.layouts)
    flat_outputs = set(graph.outputs[: request.flat])
    for at, step in enumerate(graph.instructions):
        if not lowering.fusion.stored[at] or 0 in step.shape:
            continue
        if type(step.op) is ir.Input:
            slot = step.op.slot
            layout = request.layouts[slot]
            assert layout is not None
            lowering.values[at] = inputs[slot] = Value(layout, step.dtype, slot < fixed)
        else:
            lowering.store(at, at in flat_outputs)
    outputs = [lowering.values.get(at) for at in graph.outputs]
    for position, value in enumerate(outputs):
        if value is not None and value.spread_over is not None:
            outputs[position] = copied(launches, Access.whole(value), value.layout).stored
        elif value is not None and position < request.flat:
            outputs[position] = flattened(launches, Access.whole(value)).stored
    precious = {*outputs, *[value for slot, value in enumerate(inputs) if slot not in request.spent]}
    needed = _needed(_in_place(launches, precious), outputs)
    # Plain calls cut their work anywhere, and would meet each tail both with its companions and without.
    if request.fixed is not None and sum([launch.multiply_adds > 0 for launch in needed]) > 1:
        from .sharing import with_programs_shared

        needed = with_programs_shared(needed)
    return Lowered(needed, inputs, outputs, launches.choices)


def _in_place(launches: Launches, precious: set[Value | None]) -> list[Launch]:
    """Each update draws over its base in place of a copy, if making that copy is the base's last use."""
    last_reader = {value: launch.output for launch in launches.emitted for value in launch.inputs}
    free = {
        copy: base
        for copy, base in launches.originals.items()
        if last_reader[base] is copy and not base.fixed and base not in precious
    }
    return [x._replace(into=free[x.into]) if x.into in free else x for x in launches.emitted]


def _needed(launches: list[Launch], outputs: list[Value | None]) -> list[Launch]:
    wanted = set(outputs)
    for launch in reversed(launches):
        if launch.output in wanted:
            wanted.update(launch.inputs, [launch.into])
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
            value = self._core(core, self.expression(at, core))
        elif type(step.op) in MOVEMENTS or type(step.op) in POINTWISE or not step.inputs:
            value = self._renamed(at) or map_elements(self.launches, self.expression(at), step.shape, flat)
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
        return ALL_KERNELS[type(step.op)](self, step, tail)

    def head(self, at: int) -> Expression:
        """An input that its kernel works out for itself."""
        builder = _ExpressionBuilder(self, None)
        builder.operand(at, ())
        return builder.result()

    def expression(self, root: int, core: int | None = None) -> Expression:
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
        self._steps: list[Term] = []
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
            return self._add(Term("core", None, step.dtype))
        if type(step.op) in MOVEMENTS:
            return operand(step.inputs[0])
        if type(step.op) is ir.Iota:
            return self._load(lowering.moved(Access.iota(step.shape, step.op.axis), chain))
        if type(step.op) is ir.Constant:
            self._scalars.append(step.op.slot)
            return self._add(Term("const", len(self._scalars) - 1, step.dtype))
        if type(step.op) is ir.Gather:
            index = operand(step.inputs[1])
            self._tables.append(flattened(lowering.launches, lowering.view(step.inputs[0])))
            return self._add(Term("gather", len(self._tables) - 1, step.dtype, (index,)))
        kind, row = ("map", step.op) if type(step.op) is ir.Elementwise else (step.op.name, None)
        return self._add(Term(kind, row, step.dtype, tuple(map(operand, step.inputs))))

    def _load(self, access: Access) -> int:
        self._loads.append(access)
        return self._add(Term("load", len(self._loads) - 1, access.dtype))

    def _add(self, step: Term) -> int:
        self._steps.append(step)
        return len(self._steps) - 1
