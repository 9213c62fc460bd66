"""Choosing the arithmetic that a kernel is written in."""

import functools

import numpy as np

from .operators import Arithmetic


@functools.cache
def arithmetic(dtype: np.dtype) -> Arithmetic:
    if dtype.itemsize < 8:
        return Arithmetic(dtype)
    from .wide.arithmetic import WideArithmetic

    return WideArithmetic(dtype)
