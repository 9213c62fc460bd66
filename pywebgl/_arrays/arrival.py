"""Whether float64 data from the host can arrive as float32, or float32 would destroy it."""

import math

import numpy as np

from .._ir.dtypes import COMPLEX64, FLOAT32
from .._lazy.magnitude import MOST_EXACT

_SMALLEST_NORMAL = 2.0**-126
# A spread below this share of the offset leaves float32 only a few thousand steps. Below the second, it is
# float64's own rounding of one number.
_SWAMPED, _NOISE = 2.0**-12, 2.0**-44
_MOST_COUNTED = 2.0**63  # larger numbers are measurements and masks, never times or serial numbers
_MOST_COLUMNS = 64  # of a table, of which one may hold timestamps
_SAMPLES = 1024


def arrived(host: np.ndarray) -> np.ndarray:
    """float64 or complex128 data in single precision, or as it is if that would destroy it."""
    is_real = host.dtype.kind == "f"
    with np.errstate(all="ignore"):
        single = host.astype(FLOAT32 if is_real else COMPLEX64, order="C")
        parts = [(host, single)] if is_real else [(host.real, single.real), (host.imag, single.imag)]
        return host if host.size and any(_is_destroyed(*part) for part in parts) else single


def _is_destroyed(host: np.ndarray, single: np.ndarray) -> bool:
    """Ordinary data is cleared by a sample of it, and one pass that looks for overflow."""
    sample = flat = single.reshape(-1)
    if flat.size > 2 * _SAMPLES:
        if not np.isfinite(flat @ flat) and (np.isinf(single) & np.isfinite(host)).any():
            return True
        stride = flat.size // _SAMPLES
        while math.gcd(stride, flat.size) > 1:  # so that it meets every column
            stride += 1
        sample = flat[::stride]
    low = high = sample.item(0)
    if flat.size > 1:
        low, high = float(np.minimum.reduce(sample)), float(np.maximum.reduce(sample))
    most = max(-low, high)
    if _SMALLEST_NORMAL < most < MOST_EXACT and (high - low > 2 * _SWAMPED * most or flat.size == 1):
        return False
    finite = np.isfinite(host)
    return bool(((host != single) & finite).any()) and _needs_double(host[finite])


def _needs_double(values: np.ndarray) -> bool:
    """For finite values, some of which float32 would round."""
    sizes = np.abs(values)
    most = sizes.max()
    if most < _SMALLEST_NORMAL or np.isinf(most.astype(FLOAT32)):
        return True
    if _NOISE * most < np.ptp(values) < _SWAMPED * most:
        return True
    # Where float32 drops whole units, any offset above the spread counts, as for a year of timestamps.
    counted = values[(sizes > MOST_EXACT) & (sizes < _MOST_COUNTED)]
    if counted.size * _MOST_COLUMNS < values.size or (counted == counted.astype(FLOAT32)).all():
        return False
    if spread := np.ptp(counted):
        return bool(spread < np.abs(counted).min())
    return bool(float(f"{counted[0]:.7g}") != counted[0])  # a round number, such as a mask's, loses no digit
