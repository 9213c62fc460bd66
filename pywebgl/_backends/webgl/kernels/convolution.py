"""Choosing how a convolution is computed."""

from ...._ir import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value
from .arithmetic import arithmetic
from .conv import direct, direct_work, separable, weights_in_order
from .expression import Expression
from .launch import Launches, Method, permitted
from .map import copied, map_elements, reshaped
from .parts import Sum, best_tile

_WIDEST_UNROLLED = 7


def conv(
    launches: Launches, x: Access, w: Access, window: Window, groups: int, shape: Shape, tail: Expression
) -> Value:
    batch, channels, *space = x.shape
    groups = 1 if groups == channels == shape[1] else groups  # depthwise: the lanes run across the groups
    x = x.split((batch, groups, channels // groups, *space))
    w = w.split((groups, shape[1] // groups, *w.shape[1:]))
    shape = (batch, groups, shape[1] // groups, *shape[2:])
    tail = tail.viewed(lambda access: reshaped(launches, access, shape))
    key = f"conv {x.dtype.str[1:]} {x.shape} {w.shape} {shape} {tuple(window)}"
    methods = _methods(launches, w, window, shape)
    if w.shape[2] < x.shape[2] and not x.is_packed(2):
        from .depthwise import methods_along_rows

        methods = [*methods_along_rows(launches, x, window, shape), *methods]

    def lower(into: Launches, method: Method) -> Value:
        # The two algorithms tile different axes, so a width that suits one may be wrong for the other.
        method = permitted(method, [offer for offer in methods if offer.algorithm == method.algorithm])
        return _lower(into, method, x, w, window, shape, tail)

    return launches.choose(key, methods, lower)


def _methods(launches: Launches, w: Access, window: Window, shape: Shape) -> list[Method]:
    traits, drawn = launches.traits, _drawn_shape(window, shape)
    plain = Method("direct", 1, 1, traits.sampled)
    if arithmetic(w.dtype).is_long:
        return [plain, *launches.variations(plain, 1)]

    def tiled(columns: int) -> Method:
        return plain._replace(targets=columns, unroll=_WIDEST_UNROLLED)

    def work_with(columns: int) -> Sum:
        return direct_work(w.dtype, w.shape[2], window, tiled(columns), drawn)

    width = drawn[len(shape) - 1]
    usual = tiled(best_tile(traits, launches.tile_width(width), work_with))
    methods = [usual, *launches.variations(usual, launches.tile_width(width, traits.targets))]
    return [*methods, usual._replace(unroll=1)] if window.size[-1] > 1 else methods


def _drawn_shape(window: Window, shape: Shape) -> Shape:
    """A transposed convolution's columns are drawn by phase."""
    phases = window.spread[-1]
    return (*shape[:-1], ceil_div(shape[-1], phases), phases) if max(window.spread) > 1 else shape


def _lower(
    launches: Launches, method: Method, x: Access, w: Access, window: Window, shape: Shape, tail: Expression
) -> Value:
    if method.algorithm == "along rows":
        from .depthwise import depthwise

        return depthwise(launches, method, x, w, window, shape, tail)
    x, ordered = separable(launches, x), weights_in_order(w)
    weights = copied(launches, ordered, Layout.packed(ordered.shape)).stored
    if max(window.spread) == 1:
        return direct(launches, x, weights, window, method, shape, tail)
    by_phase = _drawn_shape(window, shape)
    width, phases = by_phase[-2:]
    tail = tail.viewed(lambda a: a.narrow(-1, 0, width * phases).split(by_phase))
    value = direct(launches, x, weights, window, method, by_phase, tail)
    if width * phases == shape[-1]:
        return value
    cropped = reshaped(launches, Access.whole(value), (*shape[:-1], width * phases)).narrow(-1, 0, shape[-1])
    return map_elements(launches, Expression.load(cropped), shape)
