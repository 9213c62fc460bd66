"""`pywebgl.nn.Module`, with tensors for members, and with hooks and conversions."""

from __future__ import annotations

import textwrap
import warnings
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

from ...._arrays import Array
from ....nn import _module
from ..._core import dtypes
from ..._core.calls import call, run
from ..._core.grad_mode import no_grad
from ..._core.history import RemovableHandle
from ..._core.tensor import Tensor, wrap
from ..functional import COUNTERPARTS
from ..parameter import Buffer, Parameter, is_lazy
from ._hooks import call_with_hooks
from ._state import Stateful, _IncompatibleKeys  # noqa: F401

Hook = Callable[..., Any]

_HOOKS = ("_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks")


class Module(Stateful):
    """Subclass this, assign parameters and other modules as attributes, and write `forward`."""

    _parameter_type = Parameter
    _read_by_calls = (*Stateful._read_by_calls, *_HOOKS)  # type: ignore[assignment]
    _mirror: ClassVar[Callable[[type], type]]  # which `_layers` supplies
    _version = 1

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        vars(self).update({kind: {} for kind in (*_HOOKS, "_hooks_with_kwargs", "_hooks_always_called")})
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._forward_hooks or self._forward_pre_hooks or self._backward_hooks or self._backward_pre_hooks:
            return call_with_hooks(self, args, kwargs)
        return self.forward(*args, **kwargs)

    @staticmethod
    def _on_arrays(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        counterpart = COUNTERPARTS.get(function)
        return call(function, *args, **kwargs) if counterpart is None else counterpart(*args, **kwargs)

    @staticmethod
    def _on_values(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return run(function.__name__, function, args, kwargs, differentiable=False)

    @staticmethod
    def _own(layer: Any) -> Any:
        return Module._mirror(layer)

    @staticmethod
    def _resize(member: Any, like: Any) -> None:
        member.data = like.to(member.dtype)
        if is_lazy(member):
            member.__class__ = member.cls_to_become

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Buffer):
            self.register_buffer(name, value, value.persistent)
        else:
            super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        """Add a tensor that is state but is not trained. A persistent one is in `state_dict`."""
        self._register_member("_buffers", name, wrap(tensor) if isinstance(tensor, Array) else tensor, Tensor)
        (self._unsaved.discard if persistent else self._unsaved.add)(name)

    @property
    def _non_persistent_buffers_set(self) -> set[str]:
        return self._unsaved

    def add_module(self, name: str, module: Any) -> None:
        self._register_member("_modules", name, module, Module)

    register_module = add_module

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[Any]:
        return _module._distinct(self._named_of_kind("_parameters", prefix, recurse), remove_duplicate)

    def named_modules(
        self, memo: Any = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[Any]:
        found = super().named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
        return ((name, module) for name, module in found if not memo or module not in memo)

    def _member_at(self, kind: str, target: str) -> Any:
        path, _, name = target.rpartition(".")
        members = self.get_submodule(path)._members(kind)
        if name not in members:
            raise AttributeError(f"{type(self).__name__} has no {kind[1:-1]} {target!r}")
        return members[name]

    def get_parameter(self, target: str) -> Any:
        return self._member_at("_parameters", target)

    def get_buffer(self, target: str) -> Any:
        return self._member_at("_buffers", target)

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        if strict:
            self._member_at("_modules", target)
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for _, parameter in self.named_parameters():
            if set_to_none:
                parameter.grad = None
            elif parameter.grad is not None:
                parameter.grad.detach_().zero_()

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Convert every tensor. Parameters stay the same objects."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with no_grad():
            for parameter in self._members("_parameters").values():
                if parameter is not None and (new := fn(parameter)) is not parameter:
                    grad, parameter.grad, parameter.data = parameter.grad, None, new
                    parameter.grad = None if grad is None else fn(grad)
        buffers = self._members("_buffers")
        buffers.update({name: fn(x) for name, x in buffers.items() if x is not None})
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Convert the floats to a type, if one is named. Any device is accepted, and changes nothing."""
        wanted = {
            Tensor().to(start).to(*args, **kwargs).dtype
            for start in map(dtypes.named, ("float16", "float32"))
        }
        if len(wanted) > 1:
            return self
        dtype = wanted.pop()
        if not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(f"nn.Module.to only accepts floating point or complex dtypes, not {dtype}")
        return self._apply(lambda x: x.to(dtype) if x.is_floating_point() or x.is_complex() else x)

    def _floats_to(self, name: str) -> Self:
        return self._apply(lambda x: getattr(x, name)() if x.is_floating_point() else x)

    def float(self) -> Self:
        return self._floats_to("float")

    def double(self) -> Self:
        return self._floats_to("double")

    def half(self) -> Self:
        return self._floats_to("half")

    def bfloat16(self) -> Self:
        return self._floats_to("bfloat16")

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda x: x.type(dst_type))

    def cuda(self, device: Any = None) -> Self:
        return self

    def cpu(self) -> Self:
        return self

    def share_memory(self) -> Self:
        return self

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        return self

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """From now on, run `forward` through `torch.compile`."""
        from ... import compile

        self.forward = compile(self.forward, *args, **kwargs)

    def _add_call_hook(
        self, hooks: dict[int, Hook], hook: Hook, prepend: bool, **options: bool
    ) -> RemovableHandle:
        marks = [vars(self)[f"_hooks_{name}"] for name, wanted in options.items() if wanted]
        handle = RemovableHandle(hooks, extra_dict=marks)
        for marked in marks:
            marked[handle.id] = True
        earlier = list(hooks) if prepend else []
        hooks[handle.id] = hook
        for key in earlier:
            hooks[key] = hooks.pop(key)
        return handle

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        return self._add_call_hook(self._forward_pre_hooks, hook, prepend, with_kwargs=with_kwargs)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        return self._add_call_hook(
            self._forward_hooks, hook, prepend, with_kwargs=with_kwargs, always_called=always_call
        )

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._add_call_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._add_call_hook(self._backward_hooks, hook, prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        warnings.warn(
            "register_backward_hook acts as register_full_backward_hook in pywebgl.torch: grad_input is by "
            "the module's inputs, not by those of its last operation",
            FutureWarning,
            stacklevel=2,
        )
        return self.register_full_backward_hook(hook)

    def _get_name(self) -> str:
        return self.__class__.__name__

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        settings, children = self.extra_repr().splitlines(), self._child_lines()
        if len(settings) <= 1 and not children:
            return f"{self._get_name()}({''.join(settings)})"
        body = textwrap.indent("\n".join([*settings, *children]), "  ")
        return f"{self._get_name()}(\n{body}\n)"
