"""A small write draws only its region, over the old value when nothing else needs that."""

import _thread

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._backends.webgl.device.textures import Pool

pytestmark = [pytest.mark.browser, pytest.mark.small_device]


def numbered(*shape, dtype=np.float32):
    return (np.arange(np.prod(shape)) % 101).reshape(shape).astype(dtype)


def draws_of(work):
    before = pw.stats()["draws"]
    work()
    return pw.stats()["draws"] - before


@pytest.mark.parametrize("rows", [256, 4096])
def test_each_row_takes_one_draw_and_no_second_array(rows):
    expected, row = numbered(rows, 1024), numbered(1024)
    x, on_gpu = pw.asarray(expected), pw.asarray(row)
    held = pw.stats()["gpu_bytes"]

    def write_rows():
        for i in range(200):
            x[i], expected[i] = on_gpu * i, row * i
        np.testing.assert_array_equal(x.numpy(), expected)

    assert draws_of(write_rows) == 200
    assert pw.stats()["gpu_bytes"] <= held


KEYS = [
    np.s_[5],
    np.s_[:, 3],
    np.s_[7, 2:9],
    np.s_[3:6, 4:12],
    np.s_[9, 9],
    np.s_[8:2:-2, ::3],
    np.s_[1:-1, 1:-1],
]


@pytest.mark.parametrize(("width", "dtype"), [(512, np.float32), (301, np.float16), (302, np.uint8)])
def test_regions_of_every_form(width, dtype):
    expected = numbered(400, width, dtype=dtype)
    x = pw.asarray(expected)
    for key in KEYS:
        value = numbered(*expected[key].shape, 1, dtype=dtype)[..., 0] + 1
        x[key], expected[key] = value, value
        x[key] += 2
        expected[key] += 2
        np.testing.assert_array_equal(x.numpy(), expected, str(key))


TAKEN = {
    "a copy": lambda x: x.copy(),
    "pending work": lambda x: x * 2,
    "a pending part": lambda x: x[3] * 2,
    "a reshape that shares its texture": lambda x: x.reshape(-1).copy(),
}


@pytest.mark.parametrize("computed", [False, True])
@pytest.mark.parametrize("take", TAKEN.values(), ids=TAKEN)
def test_a_result_taken_before_a_write_is_unchanged(take, computed):
    original = numbered(256, 64)
    x = pw.asarray(original)
    before = take(x)
    if computed:
        before.numpy()
    x[3] = -1
    between = take(x)
    x[3] = -2
    assert x[3, 0].item() == -2
    np.testing.assert_array_equal(before.numpy(), take(original))
    original[3] = -1
    np.testing.assert_array_equal(between.numpy(), take(original))


def test_a_gradient_and_a_compiled_function_keep_the_values_that_they_read():
    original = numbered(256, 64)
    weight = pw.asarray(original)
    times = pw.compile(lambda x: x * weight)
    times(pw.ones(64)).numpy()

    def loss(x):
        product = (x * weight).sum()
        product.item()
        weight[0] = 0
        weight[0, 0].item()
        return product

    np.testing.assert_array_equal(pw.grad(loss)(pw.ones((256, 64))).numpy(), original)
    original[0] = 0
    np.testing.assert_array_equal(times(pw.ones(64)).numpy(), original)


@pytest.mark.parametrize("shape", [(4, 300, 16), (3, 50, 5)])
def test_the_position_may_be_on_the_gpu(shape):
    expected = numbered(*shape)
    cache = pw.asarray(expected)
    for position in (7, -1, 0):
        value = -numbered(shape[0], shape[2])
        cache[:, pw.asarray(position)], expected[:, position] = value, value
    np.testing.assert_array_equal(cache.numpy(), expected)


@pytest.mark.parametrize("position", [lambda: 2, lambda: pw.asarray(2)], ids=["host", "gpu"])
def test_gradients_pass_to_the_part_and_to_the_rest(position):
    weights = numbered(5, 3)

    def loss(base, row):
        base = base.copy()
        base[position()] = row
        return (base * weights).sum()

    by_base, by_row = pw.grad(loss, (0, 1))(pw.ones((5, 3)), pw.ones(3))
    np.testing.assert_array_equal(by_row.numpy(), weights[2])
    np.testing.assert_array_equal(by_base.numpy(), weights * (np.arange(5) != 2)[:, None])


@pytest.mark.parametrize("wrap", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_a_cache_is_written_in_place_and_a_bad_position_changes_nothing(wrap):
    expected = numbered(4, 2048, 32)
    cache, value = pw.asarray(expected), pw.ones((4, 32))

    @wrap
    def store(position, value):
        cache[:, position] = value

    with pw.profile() as profile:
        for position in (5, 6, 2048, 7):
            store(pw.asarray(position), value * position)
        with pytest.raises(IndexError):
            cache.numpy()
    expected[:, 5:8] = np.arange(5, 8)[:, None]
    np.testing.assert_array_equal(cache.numpy(), expected)
    assert [kernel.name for kernel in profile.kernels if np.prod(kernel.shape) == expected.size] == ["Update"]


def test_a_compiled_step_reads_the_cache_that_it_wrote_without_a_copy():
    expected = numbered(2048, 32)
    cache = pw.asarray(expected)

    @pw.compile
    def step(position, other):
        cache[position] = pw.arange(32, dtype=pw.float32)[other]
        return cache.sum(0)

    with pw.profile() as profile:
        for position, other in (5, 1), (6, 32), (2048, 2), (7, 3):
            total = step(pw.asarray(position), pw.asarray(other))
            if other < 32 and position < 2048:
                expected[position] = other
                np.testing.assert_array_equal(total.numpy(), expected.sum(0))
            else:
                with pytest.raises(IndexError):
                    total.numpy()
    np.testing.assert_array_equal(cache.numpy(), expected)
    assert [kernel.name for kernel in profile.kernels if np.prod(kernel.shape) == expected.size] == ["Update"]


def test_a_compiled_write_leaves_an_earlier_copy_unchanged():
    cache = pw.asarray(numbered(2048, 32))

    @pw.compile
    def clear(position):
        cache[position] = 0

    clear(pw.asarray(1))
    before = cache.copy()
    clear(pw.asarray(2))
    assert not cache[2].numpy().any()
    np.testing.assert_array_equal(before[2].numpy(), numbered(2048, 32)[2])


@pytest.mark.parametrize("wrap", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_an_interrupt_during_a_write_in_place_loses_nothing(wrap, monkeypatch):
    expected = numbered(256, 64)
    x, take_over = pw.asarray(expected), Pool.take_over

    def interrupted(pool, old):
        new = take_over(pool, old)
        _thread.interrupt_main()
        for _ in range(1000):
            pass
        return new

    @wrap
    def bump():
        x[3] += 1

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Pool, "take_over", interrupted)
        bump()
        x.numpy()
    expected[3] += 1
    np.testing.assert_array_equal(x.numpy(), expected)
