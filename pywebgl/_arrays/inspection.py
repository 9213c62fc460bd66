"""The array API standard's inspection interface."""

import sys
from typing import Any

import numpy as np

from .._graph import state
from .._primitives.dtypes import DTYPES, FLOAT32, INT32
from .shapes import MAX_RANK

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class NamespaceInfo:
    """What this library supports. Every device has the same types."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        return state.backend.name

    def devices(self) -> tuple[str, ...]:
        return ("webgl", "numpy") if sys.platform == "emscripten" else ("numpy",)

    def default_dtypes(self, *, device: str | None = None) -> dict[str, np.dtype]:
        return {"real floating": FLOAT32, "integral": INT32, "indexing": INT32}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, np.dtype]:
        """The standard's types that arrays can have. float16 is not one of the standard's."""
        chosen = [dtype for dtype in DTYPES if kind is None or np.isdtype(dtype, kind)]
        return {dtype.name: dtype for dtype in chosen if dtype != np.float16}
