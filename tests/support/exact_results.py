"""Comparing an array with NumPy's in values, shape and type."""

import numpy as np


def assert_same(got, want):
    np.testing.assert_array_equal(got.numpy(), want, strict=True)
