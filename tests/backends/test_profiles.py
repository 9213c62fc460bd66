"""What pywebgl makes of a small device, and of one on which a single render target works."""

import numpy as np
import pytest
from gl_faults import faulty_driver, on_profile
from webgl_device import current_device

import pywebgl as pw
import pywebgl.nn.functional as F

pytestmark = [pytest.mark.browser, pytest.mark.small_device]


@pytest.mark.one_target
def test_only_targets_that_work_are_used():
    gl = current_device().player.gl
    claimed = min(8, gl.getParameter(gl.MAX_DRAW_BUFFERS))
    assert claimed >= 4
    assert pw.info()["limits"]["targets"] == (1 if on_profile("one-target") else claimed)
    x = np.arange(81, dtype=np.float32).reshape(9, 9)
    np.testing.assert_array_equal((pw.asarray(x) @ pw.asarray(x)).numpy(), x @ x)


def test_float32_keeps_every_bit_without_float_targets():
    if on_profile("small") or on_profile("one-target"):
        assert not current_device().player.gl.getExtension("EXT_color_buffer_float")
    rng = np.random.default_rng(0)
    a, b = (rng.uniform(1, 2, (2, 999)) * 2.0 ** rng.integers(-60, 60, (2, 999))).astype(np.float32)
    product = pw.asarray(a) * pw.asarray(b)
    np.testing.assert_array_equal(product.numpy(), a * b)
    np.testing.assert_array_equal((product + pw.asarray(a)).numpy(), a * b + a)


def test_the_most_inputs_that_fuse_fit_the_samplers_and_uniforms():
    shape, axes = (2,) * 8, np.random.default_rng(0).permuted(np.tile(np.arange(8), (40, 1)), axis=1).tolist()
    xs = np.random.default_rng(1).integers(-99, 99, (40, *shape), np.int32)

    def formula(arrays):
        views = [x.transpose(order) for x, order in zip(arrays, axes, strict=True)]
        return sum((x[0] for x in views[20:]), sum(views[:20]).sum(0, dtype=np.int32))

    np.testing.assert_array_equal(formula([pw.asarray(x) for x in xs]).numpy(), formula(xs))


@pytest.mark.slow
@pytest.mark.one_driver
def test_tiled_kernels_with_two_targets():
    rng = np.random.default_rng(0)
    x, w = (rng.integers(-3, 4, shape).astype(np.float32) for shape in [(2, 5, 9, 11), (6, 5, 3, 3)])

    def results(device):
        def score(arrays):
            hidden = F.max_pool2d(F.conv2d(*arrays, padding=1), 3, 2)
            return (hidden @ hidden.mT).sum()

        arrays = [pw.asarray(array, device=device) for array in (x, w)]
        return [y.numpy() for y in (*pw.grad(score)(arrays), pw.argsort(arrays[0].ravel()))]

    skip = "(gl, real, ...args) => gl.getParameter(gl.DRAW_BUFFER2) === gl.COLOR_ATTACHMENT2 || real(...args)"
    with faulty_driver(drawArrays=skip):
        assert pw.info()["limits"]["targets"] == (1 if on_profile("one-target") else 2)
        for actual, expected in zip(results("webgl"), results("numpy"), strict=True):
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.slow
@pytest.mark.one_driver
def test_the_maximum_of_an_array_larger_than_a_layer():
    x = np.random.default_rng(0).standard_normal((4344, 4345), np.float32)
    x[-1, -1] = 9
    big = pw.asarray(x)
    assert (big.max().item(), big.argmax().item()) == (9, x.size - 1)
    for axis in (0, 1):
        np.testing.assert_array_equal(big.max(axis).numpy(), x.max(axis))


@pytest.mark.slow
@pytest.mark.one_driver
def test_an_embedding_table_of_several_layers():
    rng = np.random.default_rng(0)
    table = rng.standard_normal((50_257, 768), np.float32)
    # The first and last rows, and those that lie across the ends of a small device's layers.
    tokens = np.int32([0, 50_256, *(2048 * 512 * 4 * page // 768 for page in range(1, 10)), 0])
    weight = pw.asarray(table)
    hidden = F.embedding(pw.asarray(tokens), weight)
    np.testing.assert_array_equal(hidden.numpy(), table[tokens])
    np.testing.assert_allclose(F.linear(hidden[:2], weight).numpy(), table[tokens[:2]] @ table.T, atol=2e-3)
    slope = pw.grad(lambda w: F.embedding(pw.asarray(tokens), w).sum())(weight)
    np.testing.assert_array_equal(slope.sum(1).numpy(), 768 * np.bincount(tokens))
