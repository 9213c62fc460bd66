"""The filters of linear and cubic resizing, as tables that the host works out."""

import numpy as np

from ..._arrays.resample import cubic_weight, linear_weight


def filter_taps(
    spots: np.ndarray, extent: int, stretch: float, sharpness: float | None, cut_at_edges: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The (taps, outputs) tables of sources and weights, for outputs that lie at `spots` on the input.

    The filter is cubic if it has a `sharpness`, and is widened by `stretch`. Beyond an edge, the edge repeats
    unless the filter is cut there.
    """
    reach = stretch * (1 if sharpness is None else 2)
    first, last = np.floor(spots - reach) + 1, np.floor(spots + reach)
    if cut_at_edges:
        first, last = first.clip(0, extent - 1), last.clip(0, extent - 1)
    sources = first + np.arange((last - first).max() + 1)[:, None]
    distances = (sources - spots) / stretch
    weights = linear_weight(distances) if sharpness is None else cubic_weight(distances, sharpness)
    weights = weights * (sources <= last)
    totals = weights.sum(0)
    return sources.clip(0, extent - 1).astype(np.int32), weights / np.where(totals == 0, 1, totals)
