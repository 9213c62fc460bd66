"""The names that a checkpoint may use, and what is made for each. Every argument comes from the file."""

import re
from argparse import Namespace
from collections import Counter, OrderedDict
from typing import Any

import numpy as np

from .._core import dtypes
from .._core.devices import device
from .._core.size import Size
from .._core.tensor import Tensor
from .storages import Storage
from .unpickling import Builder, as_key


def _only(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"a {type(value).__name__} stands where it cannot")
    return value


def _attributes(target: Any, state: Any) -> None:
    """They may not hide the class's own."""
    for part in state if type(state) is tuple else [state]:
        for name, value in _only(dict, part or {}).items():
            if hasattr(type(target), _only(str, name)) or name in ("_array", "_read_by_calls"):
                raise ValueError(f"the attribute {name!r} of a {type(target).__name__} cannot be loaded")
            vars(target)[name] = value


def _tensor(
    storage: Any,
    offset: Any,
    shape: Any,
    strides: Any,
    tracked: Any = False,
    hooks: Any = None,
    flags: Any = None,
    dtype: Any = None,
) -> Tensor:
    if flags:
        raise ValueError("a tensor is lazily conjugated or negated; save its resolve_conj().resolve_neg()")
    x: Tensor = _only(Storage, storage).tensor(dtype or storage.dtype, offset, shape, strides)
    x._requires_grad = tracked is True
    return x


def _typed_tensor(
    storage: Any,
    offset: Any,
    shape: Any,
    strides: Any,
    tracked: Any,
    hooks: Any,
    dtype: Any,
    flags: Any = None,
) -> Tensor:
    return _tensor(storage, offset, shape, strides, tracked, hooks, flags, dtype)


def _parameter(x: Any, tracked: Any, hooks: Any, state: Any = None) -> Any:
    from ..nn.parameter import Parameter

    _only(Tensor, x).__class__, x._requires_grad = Parameter, tracked is True
    _attributes(x, state)
    return x


def _with_attributes(builder: Any, cls: Any, arguments: Any, state: Any) -> Any:
    if cls is not Tensor or _only(Builder, builder).make not in (_tensor, _typed_tensor):
        raise ValueError("a tensor has a class of its own")
    x = builder.make(*arguments)
    _attributes(x, state)
    return x


def _ordered(pairs: Any = ()) -> Any:
    return OrderedDict((as_key(key), value) for key, value in _only((list, tuple), pairs))


def _encoded(text: Any = "", encoding: Any = "latin1") -> bytes:
    """How protocol 2 spells bytes."""
    if encoding not in ("latin1", "latin-1"):
        raise ValueError("bytes are in an unknown encoding")
    return text if type(text) is bytes else _only(str, text).encode("latin1")  # type: ignore[no-any-return]


class _NumpyType:
    def __init__(self, code: Any, *flags: Any) -> None:
        if not re.fullmatch(r"[biufcU]\d{1,4}", _only(str, code)):
            raise ValueError(f"NumPy's type {code[:20]!r} is refused")
        self.dtype = np.dtype(code)

    def fill(self, state: Any) -> None:
        self.dtype = self.dtype.newbyteorder(_only(str, state[1]))


def _numpy_values(dtype: Any, data: Any) -> np.ndarray:
    return np.frombuffer(_only(bytes, data), _only(_NumpyType, dtype).dtype)  # type: ignore[no-any-return]


def _fill_array(array: np.ndarray, state: Any) -> None:
    _, shape, dtype, by_columns, data = state
    values = _numpy_values(dtype, data).reshape(_only(tuple, shape))
    checked: Any = 1, values.shape, values.dtype, by_columns is True, data
    array.__setstate__(checked)


STORAGE_TYPES = {
    x: f"torch.{x._legacy}Storage" for x in dtypes.BY_NAME.values() if x._legacy and "UInt" not in x._legacy
}
NAMES: dict[str, Any] = {
    **{f"torch.{name}": x for name, x in dtypes.BY_NAME.items()},
    **{name: x for x, name in STORAGE_TYPES.items()},
    **{name.replace("torch.", "torch.cuda."): x for x, name in STORAGE_TYPES.items()},
    "torch.storage.UntypedStorage": dtypes.BY_NAME["uint8"],
    "torch.Tensor": Tensor,
    "torch.Size": Builder(lambda sizes: Size(_only(int, x) for x in _only((tuple, list), sizes))),
    "torch.device": Builder(
        lambda name, index=None: device(_only(str, name), _only((int, type(None)), index))
    ),
    "torch._utils._rebuild_tensor": Builder(_tensor),
    "torch._utils._rebuild_tensor_v2": Builder(_tensor),
    "torch._utils._rebuild_tensor_v3": Builder(_typed_tensor),
    "torch._utils._rebuild_parameter": Builder(_parameter),
    "torch._utils._rebuild_parameter_with_state": Builder(_parameter),
    "torch._tensor._rebuild_from_type_v2": Builder(_with_attributes),
    "collections.OrderedDict": Builder(_ordered, _attributes),
    "collections.Counter": Builder(lambda counts: Counter(_only(dict, counts))),
    "argparse.Namespace": Builder(lambda: Namespace(), _attributes),
    "builtins.set": Builder(lambda items=(): set(map(as_key, _only((list, tuple), items)))),
    "builtins.complex": Builder(lambda real, imaginary: complex(_only(float, real), _only(float, imaginary))),
    "builtins.bytes": Builder(_encoded),
    "builtins.bytearray": Builder(lambda *arguments: bytearray(_encoded(*arguments))),
    "_codecs.encode": Builder(_encoded),
    "numpy.ndarray": np.ndarray,
    "numpy.dtype": Builder(_NumpyType, _NumpyType.fill),
    "numpy._core.multiarray.scalar": Builder(lambda dtype, data: _numpy_values(dtype, data)[0]),
    "numpy._core.multiarray._reconstruct": Builder(lambda *arguments: np.empty(0), _fill_array),
}
