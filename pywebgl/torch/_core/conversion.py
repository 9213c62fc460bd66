"""Making tensors from data, changing their type, and reading them."""

import copy
from typing import Any

import numpy as np

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.convert import from_host
from ..._arrays.views import _is_contiguous
from ..._lazy import state
from . import devices, dtypes, mode, sharing
from .calls import array_of, edge_of, run, write
from .operator import composite, converted, operator
from .overriding import overridable
from .size import Size
from .tensor import Tensor, TensorType, members, wrap


def _nested_types(data: Any, found: set[np.dtype]) -> bool:
    """Collect the types in nested lists. True if there is a tensor among them."""
    if isinstance(data, (Tensor, Array, np.ndarray, np.generic)):
        found.add(np.dtype(getattr(data, "_array", data).dtype.name))
        return isinstance(data, (Tensor, Array))
    if isinstance(data, (int, float, complex)):
        found.add(dtypes.scalar_type(data))
        return False
    if isinstance(data, (str, bytes, dict, set)) or not hasattr(data, "__len__"):
        raise TypeError(f"tensor: could not infer the dtype of {type(data).__name__}")
    samples = {type(item): item for item in data}
    items = samples.values() if samples.keys() <= {int, float, bool, complex} else data
    return any([_nested_types(item, found) for item in items])  # noqa: C419


def _stacked(data: Any, dtype: np.dtype) -> Array:
    from ..._arrays.manipulation import stack

    if isinstance(data, (list, tuple)):
        items = [_stacked(item, dtype) for item in data]
        return stack(
            [
                core.reshape(x, ()) if x.size == 1 and isinstance(item, Tensor) else x
                for x, item in zip(items, data, strict=True)
            ]
        )
    return _values(data, dtype)


def _values(data: Any, dtype: np.dtype | None) -> Array:
    """A new array from anything that `torch.tensor` takes."""
    if isinstance(data, (Tensor, Array)):
        x = array_of(data)
        return cast(x, x.dtype if dtype is None else dtype)
    found: set[np.dtype] = set()
    has_tensors = _nested_types(data, found)
    if dtype is None:
        dtype = next(iter(found), mode.default_float)
        for other in found:
            dtype = dtypes.promote(dtype, other)
    return _stacked(data, dtype) if has_tensors else from_host("tensor", data, dtype)


def cast(x: Array, dtype: np.dtype) -> Array:
    return core.cast(x.real if x.dtype.kind == "c" and dtype.kind not in "cb" else x, dtype)


def tensor(data: Any, *, dtype: Any = None, requires_grad: bool = False, **placement: Any) -> Tensor:
    """A new tensor with a copy of the data."""
    _check_placement("tensor", placement)
    result: Tensor = wrap(_values(data, None if dtype is None else dtypes.as_numpy(dtype)))
    return result.requires_grad_() if requires_grad else result  # type: ignore[no-any-return]


def _check_placement(op: str, kwargs: dict[str, Any]) -> None:
    devices.drop_placement(op, kwargs)
    for name in kwargs:
        raise TypeError(f"{op}() got an unexpected keyword argument {name!r}")


def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A tensor that shares the array's values: a write to either shows in the other."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"expected np.ndarray (got {type(ndarray).__name__})")
    return wrap(sharing.from_numpy(ndarray))  # type: ignore[no-any-return]


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    """`data` as a tensor, sharing memory with a tensor, a pywebgl array or a NumPy array of that type."""
    if isinstance(data, Array):
        data = wrap(data)
    elif isinstance(data, np.ndarray) and (dtype is None or dtypes.as_numpy(dtype) == data.dtype):
        data = from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)  # type: ignore[no-any-return]
    return tensor(data, dtype=dtype, device=device)


def asarray(
    obj: Any, *, dtype: Any = None, device: Any = None, copy: bool | None = None, requires_grad: Any = None
) -> Tensor:
    """Like `as_tensor`. `copy` demands or forbids a copy."""
    result = as_tensor(obj, dtype, device)
    if copy is False and result is not obj and getattr(obj, "dtype", None) != result._array.dtype:
        raise ValueError("asarray: this object cannot become a tensor without a copy")
    result = result.clone() if copy else result
    return result.requires_grad_() if requires_grad else result  # type: ignore[no-any-return]


@operator()
def clone(input: Array, *, memory_format: Any = None) -> Array:
    return input


def _to(self: Tensor, *args: Any, **kwargs: Any) -> Any:
    """The tensor in another type. Any device is accepted, and changes nothing."""
    dtype, copies = kwargs.pop("dtype", None), kwargs.pop("copy", False)
    flags = [x for x in args if isinstance(x, bool)]
    for x in args:
        if isinstance(x, (Tensor, dtypes.dtype, type)):
            dtype = x.dtype if isinstance(x, Tensor) else x
        elif not isinstance(x, bool):
            kwargs["device"] = x
    kwargs.pop("non_blocking", None)
    _check_placement("to", kwargs)
    wanted = self._array.dtype if dtype is None else dtypes.as_numpy(dtype)
    if wanted == self._array.dtype and not (copies or any(flags[1:])):
        return self
    return run("to_copy", cast, (self, wanted))


def _caster(dtype: dtypes.dtype) -> Any:
    return lambda self, memory_format=None: self.to(dtype)


composite("to", function=False)(overridable(_to, "to"))
for _name in ["half", "float", "double", "short", "int", "long", "bool", "cfloat", "cdouble", "bfloat16"]:
    setattr(Tensor, _name, _caster(dtypes.BY_NAME[_name]))
for _name, _type in {"byte": "uint8", "char": "int8"}.items():
    setattr(Tensor, _name, _caster(dtypes.BY_NAME[_type]))


def construct(dtype: np.dtype | None, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Array:
    """The array for `torch.Tensor(2, 3)` or `torch.LongTensor([2, 3])`."""
    args = (Size(kwargs.pop("size")),) if "size" in kwargs else args
    _check_placement("Tensor", kwargs)
    if len(args) == 1 and isinstance(args[0], Tensor):
        return args[0]._array if dtype in (None, args[0]._array.dtype) else _values(args[0], dtype)
    dtype = mode.default_float if dtype is None else dtype
    if len(args) == 1 and not isinstance(args[0], (int, np.integer, Size)):
        if isinstance(args[0], float):
            raise TypeError("Tensor: data must be a sequence (got float)")
        return _values(args[0], dtype)
    sizes = Size(args[0] if len(args) == 1 and isinstance(args[0], Size) else args or (0,))
    return core.broadcast(converted(0, dtype), tuple(sizes))


class LegacyType(type):
    """`torch.FloatTensor` and its kin."""

    dtype: dtypes.dtype

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return wrap(construct(cls.dtype._numpy, args, kwargs))

    def __instancecheck__(cls, x: Any) -> bool:
        return isinstance(x, Tensor) and x.dtype is cls.dtype


LEGACY_TYPES = {
    f"{x._legacy}Tensor": LegacyType(f"{x._legacy}Tensor", (), {"dtype": x, "__module__": "torch"})
    for x in dtypes.BY_NAME.values()
    if x._legacy
}


def _read(x: Tensor) -> Array:
    return array_of(wrap(x._array))  # type: ignore[no-any-return]


def _rebuilt(cls: TensorType, values: np.ndarray, requires_grad: bool) -> Tensor:
    x: Tensor = wrap(from_host("pickle", values, values.dtype), cls)  # type: ignore[arg-type]
    x._requires_grad = requires_grad
    return x


def _own_state(x: Tensor) -> dict[str, Any]:
    return {name: value for name, value in vars(x).items() if name != "_array" and name not in vars(Tensor)}


@composite(function=False)
def copy_(self: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    return write(self, src if isinstance(src, Tensor) else tensor(src, dtype=self.dtype))


@members
class _Members:
    def __new__(cls: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Tensor):
            return args[0].as_subclass(cls)
        return wrap(construct(None, args, kwargs), cls)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    @staticmethod
    def _make_subclass(cls: Any, data: Tensor, require_grad: bool = False) -> Any:
        return wrap(data._array, cls).requires_grad_(require_grad)

    def as_subclass(self: Any, cls: Any) -> Any:
        result = run("alias", lambda x: x[...], (self,), view=True)
        result.__class__ = cls
        return result

    def new(self: Any, *args: Any, **kwargs: Any) -> Any:
        return wrap(construct(self._array.dtype, args, kwargs))

    def new_tensor(self: Any, data: Any, *, dtype: Any = None, **options: Any) -> Any:
        return tensor(data, dtype=dtype or self.dtype, **options)

    def type(self: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
        if dtype is None:
            return f"torch.{self.dtype._legacy}Tensor"
        dtype = LEGACY_TYPES[dtype.rpartition(".")[2]] if isinstance(dtype, str) else dtype
        dtype = dtypes.get_default_dtype() if dtype is Tensor else dtype
        return self.to(dtype.dtype if isinstance(dtype, LegacyType) else dtype)

    def type_as(self: Any, other: Tensor) -> Any:
        return self.to(other.dtype)

    def cpu(self: Any, memory_format: Any = None) -> Any:
        return self

    def cuda(self: Any, device: Any = None, non_blocking: bool = False, memory_format: Any = None) -> Any:
        return self

    def pin_memory(self: Any, device: Any = None) -> Any:
        return self

    def share_memory_(self: Any) -> Any:
        return self

    def contiguous(self: Any, memory_format: Any = None) -> Any:
        return self if _is_contiguous(self._array) else self.clone()

    def numpy(self: Any, *, force: bool = False) -> np.ndarray:
        """A NumPy array that shares the tensor's values: a write to either shows in the other."""
        if not force and mode.grad_enabled and edge_of(self):
            raise RuntimeError(
                "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead."
            )
        return self._array.numpy() if state.trace else sharing.to_numpy(self._array)  # type: ignore[no-any-return]

    def __array__(self: Any, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_wrap__(self: Any, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return from_numpy(array.astype(np.uint8) if array.dtype == bool else array)

    def __pywebgl_array__(self: Any) -> Array:
        return _read(self)

    def item(self: Any) -> Any:
        if self._array.size != 1:
            raise RuntimeError(f"a Tensor with {self._array.size} elements cannot be converted to Scalar")
        return _read(self).item()

    def tolist(self: Any) -> Any:
        return _read(self).tolist()

    def __bool__(self: Any) -> bool:
        if (size := self._array.size) != 1:
            raise RuntimeError(
                f"Boolean value of Tensor with {'more than one value' if size else 'no values'} is ambiguous"
            )
        return bool(self.item())

    def __int__(self: Any) -> int:
        return int(self.item())

    def __float__(self: Any) -> float:
        return float(self.item())

    def __complex__(self: Any) -> complex:
        return complex(self.item())

    def __index__(self: Any) -> int:
        if self._array.size != 1 or self._array.dtype.kind in "fc":
            raise TypeError("only integer tensors of a single element can be converted to an index")
        return int(self.item())

    def __contains__(self: Any, element: Any) -> bool:
        return bool((self == element)._array.any())

    def __reversed__(self: Any) -> Any:
        return self.flip(0) if self._array.shape else self

    def __format__(self: Any, spec: str) -> str:
        return object.__format__(self, spec) if self._array.shape else format(self.item(), spec)

    def __repr__(self: Any) -> str:
        from .printing import describe

        return describe(self)

    def __copy__(self: Any) -> Any:
        result = wrap(self._array, self.__class__).requires_grad_(self.requires_grad)
        vars(result).update(_own_state(self))
        return result

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        if not self.is_leaf:
            raise RuntimeError(
                "Only Tensors created explicitly by the user (graph leaves) support the deepcopy protocol"
            )
        result = memo[id(self)] = wrap(core.snapshot(_read(self)), self.__class__)
        result._requires_grad = self._requires_grad
        if self.grad is not None and self.__torch_function__ is not None:  # a parameter's is left behind
            result.grad = copy.deepcopy(self.grad, memo)
        vars(result).update(copy.deepcopy(_own_state(self), memo))
        return result

    def __reduce_ex__(self: Any, protocol: Any) -> Any:
        return _rebuilt, (self.__class__, _read(self).numpy(), self.requires_grad), _own_state(self) or None
