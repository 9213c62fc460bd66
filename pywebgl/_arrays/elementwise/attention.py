"""Rows that only attention uses. A graph holds no constants, so a backend knows these steps by their rows."""

import numpy as np

from ..._ir import Elementwise

# With these two, the softmax of a row that is all -inf has zeros in place of NaN.
PEAK_OR_ZERO = Elementwise(
    "peak_or_zero",
    lambda peak: np.where(np.isneginf(peak), 0, peak),
    {
        "f": "select(equal(floatBitsToUint(a), uvec4(0xff800000u)), vec4(0), a)",
        "d": "pick(f64_negative(a) == F64_INFINITY, F64_ZERO, a)",
    },
    lambda grad, *_: (grad,),
)
TOTAL_OR_ONE = Elementwise(
    "total_or_one",
    lambda total: np.maximum(total, 1),
    {"f": "greatest(a, vec4(1))", "d": "f64_max(a, F64_ONE)"},
    lambda grad, *_: (grad,),
)

# The second operand, which is not ready until the first is. It puts work in order.
AFTER = Elementwise(
    "after",
    lambda earlier, value: np.broadcast_arrays(earlier, value)[1],
    {"fd": "b"},
    lambda grad, *_: (None, grad),
)
