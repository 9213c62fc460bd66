"""Choosing how a convolution is computed, and cutting up the ones that no single kernel can take."""

import numpy as np

from ...._ir import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value
from .arithmetic import arithmetic
from .conv import direct, separable, weights_in_order
from .expression import Expression
from .launch import Launches, Method
from .map import copied, map_elements, reshaped
from .reduce import accumulator
from .sums import sum_of
from .work import MOST_ROUNDS, nested_rounds

_WIDEST_UNROLLED = 7


def conv(
    launches: Launches, x: Access, w: Access, window: Window, groups: int, shape: Shape, tail: Expression
) -> Value:
    batch, channels, *space = x.shape
    groups = 1 if groups == channels == shape[1] else groups  # depthwise: the lanes run across the groups
    x = x.split((batch, groups, channels // groups, *space))
    w = w.split((groups, shape[1] // groups, *w.shape[1:]))
    shape = (batch, groups, shape[1] // groups, *shape[2:])
    return _grouped(launches, x, w, window, shape, tail.viewed(lambda a: reshaped(launches, a, shape)))


def _grouped(
    launches: Launches, x: Access, w: Access, window: Window, shape: Shape, tail: Expression
) -> Value:
    passes = 2 if max(window.spread) > 1 else 1  # a transposed one searches for each loop's first tap
    numbers = arithmetic(x.dtype)
    if (
        passes * nested_rounds([*window.size, ceil_div(w.shape[2], 4)], numbers.rounds_of_four_products)
        > MOST_ROUNDS
    ):
        core = Expression.core(accumulator(x.dtype))
        parts = [_grouped(launches, *half, shape, core) for half in _halves(x, w, window)]
        total = sum_of(launches, [reshaped(launches, Access.whole(part), shape) for part in parts])
        return map_elements(launches, tail.with_core(total), shape)
    key = f"conv {x.dtype.str[1:]} {x.shape} {w.shape} {shape} {tuple(window)}"
    plain = Method("direct", 1, 1, launches.traits.sampled)
    methods = [plain] if numbers.is_long else _methods(launches, window, shape)
    return launches.choose(key, methods, lambda into, method: _lower(into, method, x, w, window, shape, tail))


def _methods(launches: Launches, window: Window, shape: Shape) -> list[Method]:
    columns = launches.tile_width(ceil_div(shape[-1], window.spread[-1]))
    usual = Method("direct", columns, _WIDEST_UNROLLED, launches.traits.sampled)
    methods = [usual, usual._replace(targets=ceil_div(columns, 2)), usual._replace(sampled=not usual.sampled)]
    return [*methods, usual._replace(unroll=1)] if window.size[-1] > 1 else methods


def _lower(
    launches: Launches, method: Method, x: Access, w: Access, window: Window, shape: Shape, tail: Expression
) -> Value:
    x, ordered = separable(launches, x), weights_in_order(w)
    weights = copied(launches, ordered, Layout.packed(ordered.shape)).stored
    if max(window.spread) == 1:
        return direct(launches, x, weights, window, method, shape, tail)
    phases = window.spread[-1]
    width = ceil_div(shape[-1], phases)
    by_phase = (*shape[:-1], width, phases)
    tail = tail.viewed(lambda a: a.narrow(-1, 0, width * phases).split(by_phase))
    value = direct(launches, x, weights, window, method, by_phase, tail)
    if width * phases == shape[-1]:
        return value
    cropped = reshaped(launches, Access.whole(value), (*shape[:-1], width * phases)).narrow(-1, 0, shape[-1])
    return map_elements(launches, Expression.load(cropped), shape)


def _halves(x: Access, w: Access, window: Window) -> list[tuple[Access, Access, Window]]:
    """Two convolutions that add up to this one, cut along its longest sum."""
    channels, axis = w.shape[2], int(np.argmax(window.size))
    if channels > 4 * window.size[axis]:
        middle = ceil_div(channels, 8) * 4
        return [
            (x.narrow(2, *cut), w.narrow(2, *cut), window)
            for cut in ((0, middle), (middle, channels - middle))
        ]
    return [(x, w.narrow(3 + axis, start, half.size[axis]), half) for start, half in window.halves(axis)]
