"""Writing a checkpoint, in PyTorch's zip format. What `load` would refuse is refused here."""

import io
import os
import pickle
import zipfile
from argparse import Namespace
from collections import Counter, OrderedDict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._safetensors import _replace
from .._core import dtypes, sharing
from .._core.calls import array_of
from .._core.conversion import _own_state
from .._core.devices import device
from .._core.size import Size
from .._core.tensor import Tensor, wrap
from .names import NAMES, STORAGE_TYPES

_PLAIN = {type(None), bool, int, float, complex, str, bytes, bytearray, tuple, list, dict, set}
_PLAIN |= {OrderedDict, Counter, Namespace}


def save(
    obj: Any,
    f: Any,
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write tensors, and plain data around them, to a path or a binary file.

    Anything else, such as a whole module, raises `TypeError` before a byte is written. A file already at the
    path is replaced only once the new one is complete.
    """
    is_path = isinstance(f, (str, os.PathLike))
    if not is_path and not hasattr(f, "write"):
        raise TypeError(f"save: expected a path or a binary file after the object, not {type(f).__name__}")
    if not _use_new_zipfile_serialization:
        raise NotImplementedError("save: _use_new_zipfile_serialization=False is not supported")
    if is_path and not Path(f).resolve().parent.is_dir():
        raise RuntimeError(f"save: Parent directory {Path(f).parent} does not exist.")
    text, pieces = io.BytesIO(), _Pieces()
    pickler = _Pickler(text)
    pickler.dump(obj)
    entries: dict[str, Any] = {"data.pkl": text.getvalue(), "byteorder": b"little", "version": b"3\n"}
    entries |= {
        f"data/{key}": host.reshape(-1).view(np.uint8).data for key, host in enumerate(pickler.storages)
    }
    with zipfile.ZipFile(pieces, "w") as archive:  # type: ignore[call-overload]
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), data)
    if is_path:
        _replace(Path(f).resolve(), pieces)
    else:
        for piece in pieces:
            f.write(piece)


class _Pieces(list[Any]):
    """A file that keeps what it is given, without copying it."""

    def write(self, data: Any) -> int:
        self.append(data)
        return len(data)

    def flush(self) -> None:
        pass


class _Name(str):
    """Something of PyTorch's own. It is callable only because `pickle` insists."""

    def __call__(self) -> None:
        raise NotImplementedError


class _Reference(NamedTuple):
    fields: tuple[Any, ...]


class _Call(NamedTuple):
    function: _Name
    arguments: tuple[Any, ...]


class _Pickler(pickle._Pickler):
    """The pickler that is written in Python, because the other looks up every name that it writes."""

    write: Any

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, 2)
        self.storages: list[np.ndarray] = []
        self._keys: dict[int, tuple[Any, int]] = {}  # by the id of a root array

    def persistent_id(self, obj: Any) -> Any:
        return obj.fields if type(obj) is _Reference else None

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        if type(obj) is dtypes.dtype or type(obj) is _Name:
            module, _, name = str(obj).rpartition(".")
            self.write(pickle.GLOBAL + f"{module}\n{name}\n".encode())
        else:
            super().save(obj, save_persistent_id)  # type: ignore[misc]

    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if kind in _PLAIN:
            return NotImplemented
        if kind is _Call:
            return tuple(obj)
        if isinstance(obj, Tensor):
            return self._reduced(obj)
        if kind is Size:
            return _Name("torch.Size"), (tuple(obj),)
        if kind is device:
            return _Name("torch.device"), (obj.type,) if obj.index is None else (obj.type, obj.index)
        if kind is np.ndarray or isinstance(obj, (np.generic, np.dtype)):
            if getattr(obj, "dtype", obj).kind in "biufcU":
                return NotImplemented
        elif f"{getattr(obj, '__module__', '')}.{getattr(obj, '__name__', '')}" in NAMES:
            return NotImplemented
        instead = (
            "its state_dict()" if hasattr(obj, "state_dict") else "tensors, numbers, text, lists and dicts"
        )
        raise TypeError(
            f"save: a {kind.__name__} cannot be saved, because loading it would run code, which "
            f"torch.load never does here. Save {instead} instead"
        )

    def _reduced(self, x: Tensor) -> tuple[Any, ...]:
        from ..nn.parameter import Parameter

        state = _own_state(x)
        if type(x) is Parameter:
            name = _Name(f"torch._utils._rebuild_parameter{'_with_state' if state else ''}")
            return name, (self._values(x, False), x.requires_grad, OrderedDict(), *([state] if state else []))
        if type(x) is not Tensor:
            raise TypeError(f"save: the class {type(x).__name__} would be lost; save its detach() instead")
        function, arguments = self._values(x, x.requires_grad)
        if not state:
            return function, arguments
        return _Name("torch._tensor._rebuild_from_type_v2"), (
            function,
            _Name("torch.Tensor"),
            arguments,
            state,
        )

    def _values(self, x: Tensor, requires_grad: bool) -> _Call:
        """As in PyTorch, a view is saved with all of the memory that it looks into."""
        array = array_of(x)
        root = sharing.root_of(array)
        if id(root) not in self._keys:
            self._keys[id(root)] = root, len(self.storages)
            self.storages.append(np.asarray(array_of(wrap(root)).numpy(), order="C"))
        key = self._keys[id(root)][1]
        whole = self.storages[key]
        part = sharing._part(whole, array)
        if (
            part.dtype != whole.dtype
            or min(part.strides, default=0) < 0
            or not np.may_share_memory(part, whole)
        ):
            key, part = len(self.storages), np.array(part, order="C")
            self.storages.append(whole := part)
        strides = tuple([by // part.itemsize for by in part.strides])
        layout = (part.ctypes.data - whole.ctypes.data) // part.itemsize, part.shape, strides
        if x.dtype in STORAGE_TYPES:
            version, stored, count, named = 2, STORAGE_TYPES[x.dtype], whole.size, []
        else:
            version, stored, count, named = 3, "torch.storage.UntypedStorage", whole.nbytes, [x.dtype]
        storage = _Reference(("storage", _Name(stored), str(key), "cpu", count))
        function = _Name(f"torch._utils._rebuild_tensor_v{version}")
        return _Call(function, (storage, *layout, requires_grad, OrderedDict(), *named))
