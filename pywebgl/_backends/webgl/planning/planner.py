"""The one cache of plans. Fusion and lowering are kept for each structure, and new sizes only bind numbers.

A graph's structure is all of it but its sizes and offsets. The first graph of a structure is lowered
plainly, since most are never met with other numbers. The second is lowered with a symbol for each number
that differs, which gives a `Pattern` that later graphs fill in.
"""

import functools
import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from ...._ir import Graph, Instruction
from ...._ir import primitives as ir
from ..device import Device
from ..kernels.access import Value
from ..kernels.launch import Launch, Method
from ..storage import Layout
from ..symbols import Formulas, picker, settled
from ..traits import Traits
from .lowering import Lowered, Request, lower
from .plan import Plan

_MOST_PLANS = 256
_MOST_STRUCTURES = 128
_MOST_PATTERNS = 16  # of one structure
# Making a pattern is slower than lowering plainly. After the first few, each is earned by this many other
# graphs, so a structure whose patterns never fit costs little more than it would without them.
_PRICE, _FREE_PATTERNS = 4, 6
# Fields that only give the result its shape. Lowering reads that from the instruction.
_SIZES = {"shape", "space", "length", "starts"}
_SIZED = {kind for kind in ir.PRIMITIVES if _SIZES.intersection(getattr(kind, "_fields", ()))}
_PLACED = (ir.Slice, ir.Update)


T = TypeVar("T")


class _Recent(dict[Hashable, list[Any]], Generic[T]):
    """The values that were last asked for. Finding one hashes its key only once, since a graph is long."""

    def __init__(self, most: int) -> None:
        self._most, self._clock = most, 0

    def find(self, key: Hashable, make: Callable[[], T]) -> T:
        if (entry := self.get(key)) is None:
            entry = [0, make()]
            if len(self) >= self._most:
                del self[min(self.items(), key=lambda item: item[1][0])[0]]
            self[key] = entry
        entry[0] = self._clock = self._clock + 1
        value: T = entry[1]
        return value


class Planner:
    """It serves plain calls, `compile` and ONNX alike, for one device and one state of tuning."""

    def __init__(self, device: Device, tuned: Mapping[str, Method]) -> None:
        self.device, self._traits, self._tuned = device, device.traits, tuned
        self.plans: _Recent[Plan] = _Recent(_MOST_PLANS)
        self._structures: _Recent[_Family] = _Recent(_MOST_STRUCTURES)
        self.lowerings = 0

    def plan(self, request: Request) -> Plan:
        return self.plans.find(request, lambda: Plan(self.device, request, self._lowered(request)))

    def _lowered(self, request: Request) -> Lowered:
        structure, numbers = _taken_apart(request)
        family = self._structures.find(structure, lambda: _Family(numbers))
        for pattern in family.patterns:
            if (lowered := pattern.filled(numbers)) is not None:
                family.credit += 1
                return lowered
        self.lowerings += 1
        if not family.note(numbers):
            return lower(request, self._traits, self._tuned.get)
        pattern = Pattern(request, numbers, family.groups, self._traits, self._tuned)
        family.patterns = [pattern, *family.patterns[: _MOST_PATTERNS - 1]]
        lowered = pattern.filled(numbers)
        assert lowered is not None
        return lowered


class _Family:
    """The graphs of one structure. Numbers that have always been equal form a group, and share a symbol."""

    def __init__(self, numbers: tuple[int, ...]) -> None:
        self._first = numbers
        self.groups: list[int | None] = [None] * len(numbers)  # None for a number that has never changed
        self.patterns: list[Pattern] = []
        self.credit = _PRICE * _FREE_PATTERNS

    def note(self, numbers: tuple[int, ...]) -> bool:
        """Take in numbers that no pattern fits, and say whether to make one for them."""
        if numbers == self._first or self.credit < _PRICE:
            self.credit += 1
            return False
        self.credit -= _PRICE
        found: dict[Hashable, int] = {}
        self.groups = [
            None if group is None and old == new else found.setdefault((group, old, new), len(found))
            for group, old, new in zip(self.groups, self._first, numbers, strict=True)
        ]
        return True


class Pattern:
    """Launches whose sizes, offsets and uniforms are formulas."""

    def __init__(
        self,
        request: Request,
        numbers: tuple[int, ...],
        groups: Sequence[int | None],
        traits: Traits,
        tuned: Mapping[str, Method],
    ) -> None:
        members = {group: at for at, group in enumerate(groups) if group is not None}
        self._given = picker([members[group] for group in range(len(members))])
        self._formulas = formulas = Formulas(self._given(numbers))
        symbolic = [
            n if group is None else formulas.given[group] for n, group in zip(numbers, groups, strict=True)
        ]
        self._recorded = numbers
        self._spread = picker(
            [at if group is None else len(numbers) + group for at, group in enumerate(groups)]
        )

        def method_for(key: str) -> Method | None:
            return formulas.ask_of_text(tuned.get, key) if tuned else None  # type: ignore[no-any-return]

        self._lowered = lowered = lower(_put_together(request, symbolic), traits, method_for)
        values = dict.fromkeys([*lowered.inputs, *(launch.output for launch in lowered.launches)])
        self._values: list[tuple[Value, Any]] = [
            (value, (formulas.picker(value.layout.shape), *settled(value.layout[1:])))
            for value in values
            if value is not None
        ]
        self._layouts = {layout for _, layout in self._values}
        shaders: dict[Any, Any] = {}
        self._launches = []
        for launch in lowered.launches:
            shader = settled(launch.shader)
            amounts = formulas.picker((launch.cost, launch.multiply_adds, launch.points, launch.lanes))
            self._launches.append(
                (launch, shaders.setdefault(shader, shader), formulas.picker(launch.uniforms), amounts)
            )
        self._rows = {pick for launch in self._launches for pick in launch[2:]}

    def filled(self, numbers: tuple[int, ...]) -> Lowered | None:
        """None if lowering would go another way for these numbers."""
        given = self._given(numbers)
        if (
            self._spread(self._recorded + given) != numbers
            or (table := self._formulas.table_for(given)) is None
        ):
            return None
        layouts = {layout: Layout(layout[0](table), *layout[1:]) for layout in self._layouts}
        rows = {pick: pick(table) for pick in self._rows}
        twins: dict[Value | None, Any] = {x: Value(layouts[key], x.dtype, x.fixed) for x, key in self._values}
        twins[None] = None
        twin = twins.__getitem__
        launches = [
            Launch._make(
                (
                    shader,
                    twin(x.output),
                    tuple(map(twin, x.inputs)),
                    rows[uniforms],
                    x.scalars,
                    *rows[amounts],
                    twin(x.into),
                )
            )
            for x, shader, uniforms, amounts in self._launches
        ]
        return Lowered(
            launches, list(map(twin, self._lowered.inputs)), list(map(twin, self._lowered.outputs)), {}
        )


@functools.lru_cache(1024)
def _without_sizes(op: Any) -> Any:
    return op._replace(**dict.fromkeys(_SIZES.intersection(op._fields)))


def _taken_apart(request: Request) -> tuple[Hashable, tuple[int, ...]]:
    """Its structure, and its numbers: the shapes of the results and of the layouts, then the offsets."""
    ops, shapes, *rest = zip(*request.graph.instructions, strict=True)
    layouts = [layout or Layout((), ()) for layout in request.layouts]
    rows = [*shapes, *[layout.shape for layout in layouts], *[op.starts for op in ops if type(op) in _PLACED]]
    structure = (
        tuple([_without_sizes(op) if type(op) in _SIZED else op for op in ops]),
        tuple(map(len, shapes)),
        tuple([layout[1:] for layout in layouts]),
        *rest,
        request.graph.outputs,
        request[2:],
    )
    return structure, tuple(itertools.chain.from_iterable(rows))


def _put_together(request: Request, numbers: Sequence[Any]) -> Request:
    """The request with other numbers, given in the order of `_taken_apart`."""
    supply = iter(numbers)

    def like(row: Sequence[int]) -> tuple[Any, ...]:
        return tuple(itertools.islice(supply, len(row)))

    steps = request.graph.instructions
    shapes = [like(step.shape) for step in steps]
    layouts = tuple([layout and layout._replace(shape=like(layout.shape)) for layout in request.layouts])
    instructions = []
    for (op, _, dtype, inputs), shape in zip(steps, shapes, strict=True):
        bare = _without_sizes(op) if type(op) in _SIZED else op
        op = bare._replace(starts=like(op.starts)) if type(op) in _PLACED else bare
        instructions.append(Instruction(op, shape, dtype, inputs))
    return request._replace(graph=Graph(tuple(instructions), request.graph.outputs), layouts=layouts)
