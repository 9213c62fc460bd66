"""An RMS norm inside the products that follow it."""

import numpy as np
import pytest
from against_torch import assert_close, normal
from lowered import DEVICES, request_for, unknown

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn
from pywebgl._backends.webgl.planning.lowering import lower


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize(("format", "shape"), [("float32", (300, 37)), ("q8", (10, 96))])
def test_against_numpy(format, shape):
    weight = nn.PackedWeight(shape, normal(*shape), format)
    matrix, gain, row = weight.unpack().numpy(), normal(shape[1]), normal(1, 1, shape[1])
    for x in (row, row * 1e-4, row + 1e6, row * 0, np.where(row > 1, np.inf, row)):
        wide, before = x.astype(np.float64), pw.stats()["draws"]
        with np.errstate(invalid="ignore"):
            expected = wide / np.sqrt((wide * wide).mean() + 1e-5) * gain @ matrix.T + 1
        assert_close(F.linear(F.rms_norm(x, shape[1], gain, 1e-5), weight) + 1, expected, tolerance=1e-5)
        assert pw.stats()["draws"] - before <= 2  # a spread result is copied to be read


def test_only_a_norm_that_nothing_else_needs_is_joined():
    weight = nn.PackedWeight((64, 64), np.ones((64, 64), np.float32), "q8")

    def kernels(*arrays, device="software"):
        launches = lower(request_for(arrays), DEVICES[device]).launches
        return [type(launch.shader.template).__name__ for launch in launches]

    y = F.rms_norm(unknown(1, 1, 64), 64, unknown(64))
    assert kernels(F.silu(F.linear(y, weight)) * F.linear(y, weight)) == ["PackedVector"] * 2
    assert kernels(F.linear(y, weight), y) == ["Reduce", "PackedVector"]
    assert kernels(F.linear(y, weight), device="gpu")[0] == "Reduce"
    x, other = unknown(1, 64), unknown(1, 64)
    by_another = x * (1 / pw.sqrt(pw.mean(pw.square(other), axis=-1, keepdims=True))) * unknown(64)
    assert kernels(F.linear(by_another, weight)) == ["Reduce", "PackedVector"]
