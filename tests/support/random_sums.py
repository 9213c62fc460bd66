"""Products and convolutions of random shapes. `make(*shape)` supplies their operands."""

import numpy as np

import pywebgl as pw
import pywebgl.nn.functional as F


def sizes(rng, count, largest):
    """From 1 to `largest`, as often small as large."""
    return [int(size) for size in np.exp(rng.uniform(0, np.log(largest + 1), count))]


def product(rng, make, scale):
    batch = sizes(rng, rng.integers(3), 6)
    (m, n), (depth,) = sizes(rng, 2, 16 * scale), sizes(rng, 1, 300 * scale)
    a, b_batch = make(*batch, m, depth), batch if rng.integers(2) else []
    return a @ (make(*b_batch, depth, n) if rng.integers(2) else make(*b_batch, n, depth).mT) + 1


def _layer(rng, make, scale, transposed):
    rank = int(rng.integers(1, 4))
    (batch, groups), (inputs, outputs) = sizes(rng, 2, 3), sizes(rng, 2, 12 * scale)
    if rng.integers(5) == 0:
        groups, inputs, outputs = inputs, 1, 1
    size, stride, dilation = (sizes(rng, rank, most) for most in ((6 * scale + 6, 9, 4)[rank - 1], 3, 2))
    padding = [int(rng.integers(taps)) for taps in size]
    spare = sizes(rng, rank, round((60 * scale**2) ** (1 / rank)))
    space = [extra + gap * (taps - 1) for extra, gap, taps in zip(spare, dilation, size, strict=True)]
    channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    function = getattr(F, f"conv{'_transpose' * transposed}{rank}d")
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    x = make(batch, groups * inputs, *space)
    return lambda w: function(x, w, **options), make(*channels, *size)


def convolution(rng, make, scale):
    layer, w = _layer(rng, make, scale, transposed=False)
    return layer(w) + 1


def transposed_convolution(rng, make, scale):
    layer, w = _layer(rng, make, scale, transposed=True)
    return layer(w) + 1


def weight_gradient(rng, make, scale):
    layer, w = _layer(rng, make, scale, transposed=False)
    return pw.grad(lambda w: ((y := layer(w)) * make(*y.shape)).sum())(w)


SUMS = [product, convolution, transposed_convolution, weight_gradient]
