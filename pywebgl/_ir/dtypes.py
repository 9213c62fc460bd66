"""The element types that arrays can have."""

import numpy as np

BOOL = np.dtype(np.bool_)
INT8, INT16, INT32 = np.dtype(np.int8), np.dtype(np.int16), np.dtype(np.int32)
UINT8, UINT16, UINT32 = np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.uint32)
FLOAT16, FLOAT32 = np.dtype(np.float16), np.dtype(np.float32)

DTYPES = (BOOL, INT8, INT16, INT32, UINT8, UINT16, UINT32, FLOAT16, FLOAT32)
INTEGER_RANGES = {t: (np.iinfo(t.name).min, np.iinfo(t.name).max) for t in DTYPES if t.kind in "iu"}


def saturating_cast(x: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`astype`, with the cases that NumPy leaves to the processor pinned down.

    A float becomes an integer by truncation: NaN gives 0, and a value past 32 bits the nearest int32
    (for uint32, a positive one the nearest uint32). That integer then wraps into the type.
    """
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)
    highest = 2**32 - 1 if dtype == UINT32 else 2**31 - 1
    wide = np.clip(np.nan_to_num(x.astype(np.float64)), -(2**31), highest)
    return np.asarray(wide).astype(np.int64).astype(dtype)
