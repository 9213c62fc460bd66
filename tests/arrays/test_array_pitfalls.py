"""Inputs that have broken other WebGL libraries."""

import numpy as np
import pytest
from against_numpy import assert_values

import pywebgl as pw

pytestmark = pytest.mark.backends

inf, nan = np.inf, np.nan


def test_an_infinite_constant():
    assert_values(pw.pad(pw.asarray([1.0, 2.0]), 1, constant_values=-inf), [-inf, 1, 2, -inf])


def test_overflow_inside_a_function():
    assert_values(pw.tanh(pw.asarray([44.0, 1000, -1000])), [1, 1, -1])
    assert_values(pw.sigmoid(pw.asarray([-1000.0, 1000])), [0, 1])


def test_nan_and_infinity():
    assert_values(pw.maximum(pw.asarray([1, nan]), pw.asarray([3.0, 1])), [3, nan])
    assert_values(pw.asarray([1.0, -1.0, 0.0]) / 0, [inf, -inf, nan])


def test_outside_the_domain_of_glsl():
    assert_values(pw.pow(pw.asarray([-2.0]), 3), [-8])
    assert_values(pw.pow(pw.asarray([0.0]), 0), [1])
    assert_values(pw.grad(lambda x: (x**2).sum())(pw.asarray([0.0])), [0])


def test_masked_softmax():
    assert_values(pw.softmax(pw.asarray([[-0.03, -1e9, -1e9], [0, 0, -1e9]])), [[1, 0, 0], [0.5, 0.5, 0]])


def test_integers_are_not_held_as_floats():
    assert_values(pw.asarray([821892087]) * 2, [1643784174], np.int64)


def test_argmax_finds_a_peak_anywhere():
    peaks = np.eye(88, dtype=np.float32)
    assert [pw.argmax(pw.asarray(row)).item() for row in peaks] == list(range(88))
    for axis in (0, 1):
        assert_values(pw.argmax(pw.asarray(peaks), axis), range(88))


@pytest.mark.small_device
@pytest.mark.parametrize("count", [17, 33, 65])
def test_more_arrays_than_samplers(count):
    rows = np.arange(count * 6, dtype=np.float32).reshape(count, 6)
    assert_values(pw.stack([pw.asarray(row) for row in rows]), rows)


def test_padding_an_empty_array():
    assert_values(pw.pad(pw.zeros((0, 4)), ((0, 2), (0, 0))), np.zeros((2, 4)))


@pytest.mark.small_device
def test_a_long_sum():
    assert_values(pw.ones((1, 200000)) @ pw.ones((200000, 1)), [[200000]])


def test_new_sizes_need_no_new_programs():
    before = pw.stats()
    for side in range(10, 100):
        assert pw.ones((side, side)).sum().item() == side * side
        assert pw.asarray(np.ones((side, side), np.float32)).sum().item() == side * side
    assert pw.stats()["programs"] - before["programs"] <= 16
    assert pw.stats()["gpu_bytes"] - before["gpu_bytes"] <= 4 * 2**20
