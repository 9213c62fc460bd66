"""The tensors that modules list."""

from typing import Any

from .._core.tensor import Tensor, TensorType, wrap

__all__ = ["Buffer", "Parameter", "UninitializedBuffer", "UninitializedParameter", "is_lazy"]


def _given(op: str, data: Any) -> Tensor:
    if data is not None and not isinstance(data, Tensor):
        raise TypeError(f"{op}: expected a Tensor, not {type(data).__name__}")
    return Tensor() if data is None else data


class Parameter(Tensor):
    """A leaf that a module lists in `parameters()`. It shares the memory of `data`."""

    __torch_function__ = None  # results are plain tensors

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Any:
        return wrap(_given("Parameter", data)._array, cls).requires_grad_(requires_grad)

    def __repr__(self) -> str:
        return f"Parameter containing:\n{super().__repr__()}"


class _BufferType(TensorType):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and "_is_buffer" in vars(instance)


class Buffer(Tensor, metaclass=_BufferType):
    """A plain tensor that a module registers as a buffer when it is assigned."""

    __torch_function__ = None

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        data = _given("Buffer", data)
        buffer = wrap(data._array).requires_grad_(data.requires_grad)
        buffer._is_buffer, buffer.persistent = True, persistent
        return buffer


class _Uninitialized(Tensor):
    """It is empty until it is given a shape."""

    __torch_function__ = None
    cls_to_become: type[Tensor]

    def materialize(self, shape: Any, device: Any = None, dtype: Any = None) -> None:
        self.data = self.new_zeros(shape, device=device, dtype=dtype)
        self.__class__ = self.cls_to_become  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class UninitializedParameter(_Uninitialized, Parameter):
    cls_to_become = Parameter

    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Any:
        return Parameter.__new__(cls, Tensor().to(device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(_Uninitialized):
    cls_to_become = Tensor

    def __new__(cls, requires_grad: bool = False, device: Any = None, dtype: Any = None) -> Any:
        return wrap(Tensor().to(device=device, dtype=dtype)._array, cls).requires_grad_(requires_grad)


def is_lazy(param: Any) -> bool:
    return isinstance(param, _Uninitialized)
