"""Steps that convolve and pool, in one to three dimensions."""

import contextlib

from graph_steps import bias, operand, require
from graph_writer import Unsuitable


def _geometry(g, x, sizes, strides=(1, 1, 1, 2, 2, 3), dilations=(1, 1, 1, 1, 2, 3), crops=False):
    """Sizes, strides, paddings and dilations that fit `x`. Only the last axis's shape a shader's text."""
    axes = []
    for at, extent in enumerate(x.shape[2:], 3):
        dice = g.form if at == x.ndim else g.free
        size, stride, dilation = dice.pick(*sizes), dice.pick(*strides), dice.pick(*dilations)
        reach = (size - 1) * dilation
        uneven = (reach // 2, reach - reach // 2), (0, size // 2), (size - 1, 0)
        before, after = dice.pick((0, 0), *[(reach // 2,) * 2] * 3, *uneven, *[(-1, 2), (size, 1)] * crops)
        after += max(0, reach + 1 - extent - before - after)
        axes.append((size, stride, (before, after), dilation))
    return zip(*axes, strict=True)


def _channels(g, x):
    """The number of groups and of filters."""
    channels, how = x.shape[1], g.form.random()
    if how < 0.25 and channels:
        return channels, channels * g.form.pick(1, 1, 1, 1, 2, 3)
    groups = next((n for n in g.form.pick((2, 3), (4, 3, 2)) if channels % n == 0), 1) if how < 0.4 else 1
    return groups, groups * g.size(1, 2, 3, 4, 4, 5, 6, 8, 8, 16)


def _require_maps(x):
    require(3 <= x.ndim <= 5 and x.kind != "b" and 0 not in x.shape[2:])


def convolve(g, x):
    _require_maps(x)
    groups, filters = _channels(g, x)
    how = g.form.random()
    if how < 0.2:
        stride = g.form.pick(1, 1, 1, 2)
        size, stride, padding, dilation = (1,) * (x.ndim - 2), stride, 0, 1
    elif how < 0.5:
        size, stride, padding, dilation = _geometry(g, x, [3], [g.form.pick(1, 1, 2)], [1])
    else:
        sizes = (1, 2, 3, 3, 4, 5, 7, 9) if x.ndim < 5 else (1, 2, 3)
        size, stride, padding, dilation = _geometry(g, x, sizes, crops=min(x.shape[2:]) > 1)
    weight = operand(g, (filters, x.shape[1] // groups, *size), x.dtype, 0.6)
    g.step(f"windows.convolve('conv', {x}, {weight}, {stride}, {padding}, {dilation}, {groups})", numpy=False)


def convolve_widely(g, x):
    """With many channels, and filters three rows high."""
    _require_maps(x)
    size = (*[2] * (x.ndim - 4), 3, g.form.pick(3, 3, 3, 1, 2))
    padding = tuple(g.free.pick((1, 1), (1, 1), (0, 0), (2, 1)) for _ in size[1:]) + ((1, 1),)
    require(x.ndim > 3 and min(x.shape[2:]) > 1 and x.shape[-2] > 2)
    weight = operand(g, (g.form.pick(32, 33, 38) + 4 * g.free.below(2), x.shape[1], *size), x.dtype, 0.6)
    g.step(f"windows.convolve('conv', {x}, {weight}, 1, {padding})", numpy=False)


def two_layers(g, x):
    """The second reads the first one's tiles."""
    convolve_widely(g, x)
    with contextlib.suppress(Unsuitable):  # the first layer stays
        for _ in range(g.form.pick(0, 1, 1, 2)):
            bias(g, g.terms[-1])
        convolve_widely(g, g.terms[-1])


def convolve_transposed(g, x):
    _require_maps(x)
    groups, filters = _channels(g, x)
    size, stride, padding, dilation = _geometry(g, x, (1, 2, 2, 3, 3, 4), (1, 2, 2, 2, 3))
    extra = tuple(g.free.below(step) for step in stride)
    for extent, taps, step, pair, gap in zip(x.shape[2:], size, stride, padding, dilation, strict=True):
        require((extent - 1) * step + (taps - 1) * gap >= sum(pair))
    weight = operand(g, (x.shape[1], filters // groups, *size), x.dtype, 0.6)
    arguments = f"{x}, {weight}, {stride}, {padding}, {extra}, {dilation}, {groups}"
    g.step(f"windows.convolve_transposed('conv', {arguments})", numpy=False)


def pool(g, x):
    _require_maps(x)
    geometry = ", ".join(map(str, _geometry(g, x, (1, 2, 2, 3, 3, 5), dilations=(1, 1, 1, 1, 2))))
    arguments = f"'pool', {x}, {geometry}, ceil_mode={g.free.chance(0.3)}"
    texts = [f"max_pool({arguments})[{at}]" for at in (0, 0, 0, 1)]
    texts += [f"sum_pool({arguments})", f"average_pool({arguments}, count_padding={g.form.chance(0.5)})"]
    g.step(f"windows.{g.form.pick(*texts)}", numpy=False)
