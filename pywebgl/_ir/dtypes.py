"""The element types that arrays can have."""

import numpy as np

BOOL = np.dtype(np.bool_)
INT8, INT16, INT32, INT64 = map(np.dtype, (np.int8, np.int16, np.int32, np.int64))
UINT8, UINT16, UINT32, UINT64 = map(np.dtype, (np.uint8, np.uint16, np.uint32, np.uint64))
FLOAT16, FLOAT32, FLOAT64 = map(np.dtype, (np.float16, np.float32, np.float64))
COMPLEX64, COMPLEX128 = map(np.dtype, (np.complex64, np.complex128))

# The types that a backend is given. A complex number is a pair of floats by then.
DTYPES = (BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FLOAT16, FLOAT32, FLOAT64)
COMPLEX_DTYPES = (COMPLEX64, COMPLEX128)
INTEGER_RANGES = {t: (np.iinfo(t.name).min, np.iinfo(t.name).max) for t in DTYPES if t.kind in "iu"}


def saturating_cast(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`astype`, with the cases that NumPy leaves to the processor pinned down.

    A float becomes an integer by truncation. NaN gives 0, and a value past 32 bits the nearest int32, or
    for a 64-bit type a value past 64 bits the nearest int64. For uint32 and uint64, a positive value
    goes to the nearest of that type instead. That integer then wraps into the type.
    """
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    x = np.asarray(np.nan_to_num(x.astype(np.float64)))
    if dtype.itemsize < 8:
        highest = 2**32 - 1 if dtype == UINT32 else 2**31 - 1
        return np.asarray(np.clip(x, -(2**31), highest)).astype(INT64).astype(dtype)
    highest = INTEGER_RANGES[dtype][1]
    too_high = x >= float(highest)  # which rounds up to a power of two
    positive = np.where(too_high | (x < 0), 0, x).astype(dtype)
    negative = np.asarray(np.clip(x, -(2.0**63), 0)).astype(INT64).astype(dtype)
    return np.where(too_high, dtype.type(highest), positive | negative)
