"""Moving 64-bit elements between NumPy's order and a texture's layers of low and high words."""

import numpy as np

from .storage import Extent


def parted(elements: np.ndarray, extent: Extent) -> np.ndarray:
    """The words that fill a flat array's texture, layer after layer."""
    pairs, size = elements.view(np.uint32).reshape(-1, 2), extent.width * extent.height * 4
    pages = np.empty((extent.pages * extent.targets // 2, 2, size), np.uint32)
    for page, start in zip(pages, range(0, len(pairs), size), strict=True):
        part = pairs[start : start + size].T
        page[:, : part.shape[1]] = part
        page[:, part.shape[1] :] = 0xFFFFFFFF
    return pages.reshape(-1)


def joined(texels: np.ndarray, extent: Extent, targets: int) -> np.ndarray:
    """The (targets, positions, 4) elements that the words read from a texture stand for."""
    if extent.targets == targets:
        pages = texels.reshape(targets, -1, 2, extent.width * extent.height, 4)
        low, high = pages[:, :, 0], pages[:, :, 1]
    else:
        low, high = texels[:targets], texels[targets:]
    return np.stack([low, high], -1).view(np.uint64).reshape(targets, -1, 4)
