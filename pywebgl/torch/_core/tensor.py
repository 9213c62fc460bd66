"""The tensor type and what it holds. Its methods are attached by `members` and by `operator`."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from ..._arrays.array import Array
from . import mode

# Where a gradient goes: to an output of a step, or to a leaf tensor, with the index 0.
Edge = tuple[Any, int]
C = TypeVar("C", bound=type)

FUNCTIONS: dict[str, Any] = {}  # the operators of `torch` that have been loaded
UNLOADED: list[str] = []  # the files in `_ops` that have not


def load_until(is_found: Callable[[], bool]) -> bool:
    """Import files of operators until one has defined what is wanted."""
    for name in list(UNLOADED):
        if is_found():
            return True
        import_module(f"pywebgl.torch._ops.{name}")
        if name in UNLOADED:
            UNLOADED.remove(name)
    return is_found()


def _load_method(name: str) -> None:
    if name.startswith("_") or not load_until(lambda: name in vars(Tensor)):
        raise AttributeError(f"'Tensor' object has no attribute {name!r} in pywebgl.torch")


class TensorType(type):
    def __getattr__(cls, name: str) -> Any:
        _load_method(name)
        return type.__getattribute__(cls, name)


class Tensor(metaclass=TensorType):
    """An array with PyTorch's methods and meanings, and with the history that gradients follow."""

    _array: Array  # its values; tensors that share memory have the same array, or views of one
    _edge: Edge | None = None  # the step that made it
    _requires_grad = False  # of a leaf
    _grad: Tensor | None = None
    _base: Tensor | None = None  # of a view, whose history follows the base's
    _base_edge: Edge | None = None  # the base's history when the view's own was made
    _hooks: dict[int, Any] | None = None  # of a leaf
    _hooks_after: dict[int, Any] | None = None
    _read_by_calls = ("_array", "_requires_grad", "_hooks")  # which `compile` therefore watches
    _is_replaceable = True  # by another, without a new trace
    __array_priority__ = 1000

    @property
    def _identity(self) -> tuple[int, bool, int]:
        return id(self._array), self._requires_grad, len(self._hooks or ()) + len(self._hooks_after or ())

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        mode.overriding |= cls.__torch_function__ is not None

    def __getattr__(self, name: str) -> Any:
        _load_method(name)
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        load_until(lambda: False)
        return list(super().__dir__())

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...
        def __setattr__(self, name: str, value: Any) -> None: ...
        def __getitem__(self, key: Any) -> Tensor: ...
        def __setitem__(self, key: Any, value: Any) -> None: ...
        def __iter__(self) -> Any: ...
        def __len__(self) -> int: ...
        def __float__(self) -> float: ...
        def __index__(self) -> int: ...
        def __neg__(self) -> Tensor: ...
        def __add__(self, other: Any) -> Tensor: ...

        __abs__ = __invert__ = __neg__
        __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __mod__ = __pow__ = __rpow__ = __matmul__ = __and__ = __or__ = __xor__ = __add__
        __lt__ = __le__ = __gt__ = __ge__ = __add__


def wrap(array: Array, cls: type[Tensor] = Tensor) -> Any:
    """A tensor without history that shares the array's memory."""
    tensor = object.__new__(cls)
    tensor._array = array if array._value.shape else array._mutable()
    if mode.compiling is not None:
        mode.compiling.note(tensor)
    return tensor


def members(cls: C) -> C:
    """Give `Tensor` what this class defines."""
    for name, member in vars(cls).items():
        if callable(member) or isinstance(member, (property, classmethod)):
            setattr(Tensor, name, member)
    return cls
