"""Values on their way between the host and the page, whose Pythons, NumPys and word sizes differ."""

import io
import pickle
import sys
from typing import Any


def dumps(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer, protocol=5).dump(value)
    return buffer.getvalue()


def loads(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


class _Pickler(pickle.Pickler):
    """NumPy's pickles name its internals, which change between versions; the .npy format does not."""

    def persistent_id(self, value: Any) -> tuple[str, Any] | None:
        np = sys.modules.get("numpy")
        if np is None:
            return None
        if isinstance(value, np.dtype):
            return "dtype", np.lib.format.dtype_to_descr(value)
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            buffer = io.BytesIO()
            np.save(buffer, value)
            return "array" if isinstance(value, np.ndarray) else "scalar", buffer.getvalue()
        return None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, saved: tuple[str, Any]) -> Any:
        import numpy as np

        kind, data = saved
        if kind == "dtype":
            return np.lib.format.descr_to_dtype(data)
        array = np.load(io.BytesIO(data))
        return array if kind == "array" else array[()]
