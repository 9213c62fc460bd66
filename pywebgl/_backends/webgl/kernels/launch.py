"""One run of a kernel over its whole output, and the list that lowering functions add them to."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..storage import LONGEST_ODD_TILE, Extent, Layout, ceil_div, extent_for, words_drawn_apart
from ..symbols import formula
from ..traits import Traits
from .access import Value
from .accessors import InputForm
from .expression import Bound, Scalar
from .shader import OutputForm, PointsForm, Shader, Template

_MOST_SAMPLED_POSITIONS = 2**23  # a float32 holds each of them and a half
_MOST_LINEAR_POSITIONS = 2**21  # three roundings move a coordinate by less than half a position


class Launch(NamedTuple):
    shader: Shader
    output: Value
    inputs: tuple[Value, ...]
    uniforms: tuple[int, ...]  # the first is the page's first position, set for each draw
    scalars: tuple[
        int, ...
    ]  # pairs: a place among the uniforms, and that of the constants' word that fills it
    cost: int  # of a fragment, in multiply-adds or the like; a fetch counts as 16
    multiply_adds: int  # that the operation calls for, however it is done
    points: int = 0  # drawn in place of the whole output
    lanes: int = 0  # a bit for each lane that gets a draw of those points
    into: Value | None = None  # whose texture the points are drawn to, so that nothing may read it afterwards


class Method(NamedTuple):
    """One way to compute a heavy primitive. All give its result; which is fastest depends on the device."""

    algorithm: str
    targets: int
    unroll: int
    sampled: bool
    split: int = 1  # times as many parts of the sum as the device seems to want; 0 for as few as are safe


Tuned = Callable[[str], Method | None]


class Choice(NamedTuple):
    """The methods on offer for one heavy primitive, and the means to try them."""

    methods: Sequence[Method]
    lower: Callable[[Launches, Method], Value]
    cost: int


class Launches:
    def __init__(
        self,
        traits: Traits,
        tuned: Tuned = lambda key: None,
        keeps_fixed: bool = True,
        constant_places: Sequence[int] = (),
    ) -> None:
        self._constant_places = constant_places  # none, where the constants' values do not matter
        self.traits, self._tuned, self._keeps_fixed = traits, tuned, keeps_fixed
        self.choices: dict[str, Choice] = {}
        self.emitted: list[Launch] = []
        self.copies: dict[Any, Value] = {}
        self.originals: dict[Value, Value] = {}  # of copies that are made only to be drawn over

    def extent(self, value: Value) -> Extent:
        return extent_for(value.layout.positions, value.layout.targets, value.dtype.itemsize, self.traits)

    def tile_width(self, extent: int, most: int = 0) -> int:
        """The number of targets for an axis of this size: many, with few of them past its end."""
        most = most or self.traits.tile
        if extent <= most // 2:
            return 1 << (extent - 1).bit_length()
        return 7 if most == 8 and extent % 7 == 0 and extent <= LONGEST_ODD_TILE else most

    def variations(self, usual: Method, widest: int) -> list[Method]:
        """The changes that suit any tiled sum: its parts, tiles of up to `widest` targets, its addressing."""
        half = ceil_div(widest, 2)
        changes: list[dict[str, Any]] = [{"targets": widest}, {"split": 0}, {"split": 4}, {"targets": half}]
        changes += [{"sampled": not usual.sampled}] * self.traits.may_sample
        changes += [{"split": 16}, {"targets": ceil_div(half, 2)}]
        return [usual._replace(**change) for change in changes]

    def choose(
        self, key: str, methods: Sequence[Method], lower: Callable[[Launches, Method], Value]
    ) -> Value:
        """Lower by the method that tuning found for `key`, or else by the first. Likelier ones come first."""
        first, tuned = len(self.emitted), self._tuned(key)
        value = lower(self, permitted(tuned, methods))
        if key not in self.choices:
            cost = sum(launch.cost * launch.output.layout.positions for launch in self.emitted[first:])
            self.choices[key] = Choice(list(dict.fromkeys(methods)), lower, cost)
        return value

    def emit(
        self,
        template: Template,
        layout: Layout,
        dtype: np.dtype,
        inputs: Mapping[str, Value],
        uniforms: Mapping[str, int | Scalar],
        *expressions: Bound,
        cost: int = 0,
        multiply_adds: int = 0,
        sampled: bool | None = False,
    ) -> Value:
        """Add a launch, and return its result.

        `sampled` is as in `InputForm`. None leaves it to the device, for a kernel bound by its fetches.
        """
        frame = {f"output_count{at}": n for at, n in zip(layout.order[1:], layout.counts[1:], strict=True)}
        form = OutputForm(dtype, layout.order, layout.tile, layout.targets, self._apart(dtype, layout))
        launch = self._launch(
            template, form, Value(layout, dtype), inputs, {**frame, **uniforms}, expressions, cost, sampled
        )
        launch.output.fixed = self._keeps_fixed and all(value.fixed for value in launch.inputs)
        self.emitted.append(launch._replace(multiply_adds=multiply_adds))
        return launch.output

    def emit_points(
        self,
        template: Template,
        into: Value,
        count: int,
        lanes: int,
        inputs: Mapping[str, Value],
        uniforms: Mapping[str, int],
        expression: Bound,
    ) -> Value:
        """Add a launch that draws over `into`, which must be flat and have no other reader."""
        into.fixed, extent = False, self.extent(into)
        frame = {"output_lane": 0, "output_first_point": 0}  # at `LANE_UNIFORM`
        frame |= {"output_mask": extent.width - 1, "output_height": extent.height}
        output, form = (
            Value(into.layout, into.dtype),
            PointsForm(into.dtype, self._apart(into.dtype, into.layout)),
        )
        launch = self._launch(template, form, output, inputs, {**frame, **uniforms}, [expression], 256, False)
        self.emitted.append(launch._replace(points=count, lanes=lanes, into=into))
        return output

    def _apart(self, dtype: np.dtype, layout: Layout) -> bool:
        return dtype.itemsize == 8 and words_drawn_apart(layout.targets, self.traits)

    def _launch(
        self,
        template: Template,
        form: OutputForm | PointsForm,
        output: Value,
        inputs: Mapping[str, Value],
        uniforms: Mapping[str, int | Scalar],
        expressions: Sequence[Bound],
        cost: int,
        sampled: bool | None,
    ) -> Launch:
        inputs = dict(inputs)
        every: dict[str, Any] = {
            "output_first": 0,
            "output_shift": self.extent(output).width.bit_length() - 1,
            "output_positions": output.layout.positions,
            "opaque_zero": 0,  # fourth, where the library's OPAQUE_ZERO looks for it
            **uniforms,
        }
        if form.words_apart:
            every["output_high"] = 0  # set for each draw
        for bound in expressions:
            inputs |= bound.inputs
            every |= bound.uniforms
            cost += bound.cost * output.layout.targets
        sampled = self.traits.sampled if sampled is None else sampled and self.traits.may_sample
        forms = tuple([self._input(name, value, sampled, every) for name, value in inputs.items()])
        relayed = self.traits.relayed and type(form) is OutputForm
        numbers, scalars = list(every.values()), []
        for at, number in enumerate(numbers):
            if type(number) is Scalar:
                first = self._constant_places[number.slot] if self._constant_places else number.slot
                scalars += [at, first + number.word]
                numbers[at] = 0
        shader = Shader(type(template), template, forms, form, tuple(every), relayed)
        read = tuple([value.drawn for value in inputs.values()])
        return Launch(shader, output, read, tuple(numbers), tuple(scalars), cost + 32, 0)

    def _input(self, name: str, value: Value, sampled: bool, uniforms: dict[str, int | Scalar]) -> InputForm:
        if value.spread_over is not None:
            uniforms[f"{name}_first"] = value.first_position
            return self._input(name, value.spread_over, sampled, uniforms)._replace(tiled=False, spread=True)
        layout, extent = value.layout, self.extent(value)
        paged = extent.pages > 1 + self._apart(value.dtype, layout)
        sampled &= not paged and layout.positions <= _MOST_SAMPLED_POSITIONS
        linear = sampled and self.traits.linear and layout.positions <= _MOST_LINEAR_POSITIONS
        if sampled:
            uniforms[f"{name}_scale_x"] = _reciprocal_bits(extent.width)
            uniforms[f"{name}_scale_y"] = _reciprocal_bits(extent.height * (extent.width if linear else 1))
        else:
            uniforms[f"{name}_mask"] = extent.width - 1
            uniforms[f"{name}_shift"] = extent.width.bit_length() - 1
        tile_shift = None
        if layout.tile is not None:
            uniforms[f"{name}_targets"] = layout.targets
            uniforms[f"{name}_tile_scale"] = _reciprocal_bits(layout.targets)
            if layout.shape[layout.tile] > LONGEST_ODD_TILE:
                tile_shift = layout.targets.bit_length() - 1
            uniforms[f"{name}_tile_stride"] = math.prod(layout.counts[layout.order.index(layout.tile) + 1 :])
        if paged:
            uniforms[f"{name}_page_shift"] = extent.height.bit_length() - 1
        return InputForm(name, value.dtype, layout.tile is not None, tile_shift, paged, sampled, linear)


def permitted(tuned: Method | None, methods: Sequence[Method]) -> Method:
    """Stored choices come from outside, so each field is taken from the methods on offer, or not at all."""
    if tuned is None:
        return methods[0]
    offers = zip(*methods, strict=True)
    return Method(
        *(
            offer[offer.index(field) if field in offer else 0]
            for field, offer in zip(tuned, offers, strict=True)
        )
    )


@formula
def _reciprocal_bits(number: int) -> int:
    bits: int = struct.unpack("<i", struct.pack("<f", 1 / number))[0]
    return bits
