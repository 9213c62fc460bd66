"""One run of a kernel over its whole output, and the list that lowering functions add them to."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..storage import LONGEST_ODD_TILE, Extent, Layout, Traits, extent_for
from .access import Value
from .expression import Bound, Scalar
from .shader import InputForm, OutputForm, Shader, Template

_MOST_SAMPLED_POSITIONS = 2**23  # a float32 holds each of them and a half


class Launch(NamedTuple):
    shader: Shader
    output: Value
    inputs: tuple[Value, ...]
    uniforms: tuple[int | Scalar, ...]  # the first is the page's first position, set for each draw
    cost: int  # of a fragment, in multiply-adds or the like; a fetch counts as 16
    multiply_adds: int  # that the operation calls for, however it is done


class Method(NamedTuple):
    """One way to compute a heavy primitive. All give its result; which is fastest depends on the device."""

    algorithm: str
    targets: int
    unroll: int
    sampled: bool


class Site(NamedTuple):
    """A place where a method was chosen, and the means to try the others."""

    methods: Sequence[Method]
    lower: Callable[[Launches, Method], Value]
    cost: int


class Launches:
    def __init__(self, traits: Traits, tuned: Mapping[str, Method]) -> None:
        self.traits, self._tuned = traits, tuned
        self.sites: dict[str, Site] = {}
        self.emitted: list[Launch] = []
        self.copies: dict[Any, Value] = {}

    def extent(self, value: Value) -> Extent:
        return extent_for(value.layout.positions, value.layout.targets, value.dtype.itemsize, self.traits)

    def tile_width(self, extent: int) -> int:
        """The number of targets for an axis of this size: many, with few of them past its end."""
        most = self.traits.targets
        if extent <= most // 2:
            return 1 << (extent - 1).bit_length()
        return 7 if most == 8 and extent % 7 == 0 and extent <= LONGEST_ODD_TILE else most

    def choose(
        self, key: str, methods: Sequence[Method], lower: Callable[[Launches, Method], Value]
    ) -> Value:
        """Lower by the method that tuning found for `key`, or else by the first. Likelier ones come first."""
        first, tuned = len(self.emitted), self._tuned.get(key)
        value = lower(self, _permitted(tuned, methods))
        if key not in self.sites:
            cost = sum(launch.cost * launch.output.layout.positions for launch in self.emitted[first:])
            self.sites[key] = Site(list(dict.fromkeys(methods)), lower, cost)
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
        inputs = dict(inputs)
        output = Value(layout, dtype)
        every: dict[str, int | Scalar] = {
            "output_first": 0,
            "output_shift": self.extent(output).width.bit_length() - 1,
            "output_positions": layout.positions,
            "opaque_zero": 0,  # fourth, where the library's OPAQUE_ZERO looks for it
        }
        for axis, count in zip(layout.order[1:], layout.counts[1:], strict=True):
            every[f"output_count{axis}"] = count
        every |= uniforms
        for bound in expressions:
            inputs |= bound.inputs
            every |= bound.uniforms
            cost += bound.cost * layout.targets
        sampled = self.traits.software if sampled is None else sampled
        forms = tuple([self._input(name, value, sampled, every) for name, value in inputs.items()])
        output.fixed = all(value.fixed for value in inputs.values())
        stored = OutputForm(dtype, layout.order, layout.tile, layout.targets)
        shader = Shader(template, forms, stored, tuple(every), self.traits.slow_uniforms)
        self.emitted.append(
            Launch(shader, output, tuple(inputs.values()), tuple(every.values()), cost + 32, multiply_adds)
        )
        return output

    def _input(self, name: str, value: Value, sampled: bool, uniforms: dict[str, int | Scalar]) -> InputForm:
        layout, extent = value.layout, self.extent(value)
        sampled &= extent.pages == 1 and layout.positions <= _MOST_SAMPLED_POSITIONS
        if sampled:
            uniforms[f"{name}_scale_x"] = _float_bits(1 / extent.width)
            uniforms[f"{name}_scale_y"] = _float_bits(1 / extent.height)
        else:
            uniforms[f"{name}_mask"] = extent.width - 1
            uniforms[f"{name}_shift"] = extent.width.bit_length() - 1
        tile_shift = None
        if layout.tile is not None:
            uniforms[f"{name}_targets"] = layout.targets
            uniforms[f"{name}_tile_scale"] = _float_bits(1 / layout.targets)
            if layout.shape[layout.tile] > LONGEST_ODD_TILE:
                tile_shift = layout.targets.bit_length() - 1
            uniforms[f"{name}_tile_stride"] = math.prod(layout.counts[layout.order.index(layout.tile) + 1 :])
        if extent.pages > 1:
            uniforms[f"{name}_page_shift"] = extent.height.bit_length() - 1
        return InputForm(name, value.dtype, layout.tile is not None, tile_shift, extent.pages > 1, sampled)


def _permitted(tuned: Method | None, methods: Sequence[Method]) -> Method:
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


def _float_bits(number: float) -> int:
    bits: int = struct.unpack("<i", struct.pack("<f", number))[0]
    return bits
