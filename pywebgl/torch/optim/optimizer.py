"""The base of the optimisers, with PyTorch's plain `param_groups` and `state`."""

import copy
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..._arrays import core
from .._core.calls import write
from .._core.history import RemovableHandle
from .._core.tensor import Tensor, wrap

__all__ = ["Optimizer", "ParamsT", "StateDict", "required"]

ParamsT = Iterable[Any]
StateDict = dict[str, Any]
Hook = Callable[..., Any]


class _Required:
    def __repr__(self) -> str:
        return "<required parameter>"


required = _Required()  # a default which says that every group must give the setting


def _with_hooks(step: Hook) -> Hook:
    @functools.wraps(step)
    def hooked(self: "Optimizer", *args: Any, **kwargs: Any) -> Any:
        if not self._hooks or type(self).step is not hooked:  # a subclass's `super().step()` runs none
            return step(self, *args, **kwargs)
        args = (self, *args)
        for hook in self._registered("before step"):
            args, kwargs = hook(self, args, kwargs) or (args, kwargs)
        result = step(*args, **kwargs)
        for hook in self._registered("after step"):
            hook(self, args, kwargs)
        return result

    return hooked


class Optimizer:
    """A subclass gives `step`, which reads `param_groups` and keeps what it needs in `state[parameter]`."""

    _hooks: Mapping[str, dict[int, tuple[int, Hook]]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "step" in vars(cls):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor) or hasattr(params, "named_parameters"):
            raise TypeError(
                f"{type(self).__name__}: params should be an iterable of Tensors or dicts, such as "
                f"model.parameters(), not a {type(params).__name__}"
            )
        self.defaults = defaults
        self.state: dict[Any, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        if not (items := list(params)):
            raise ValueError("optimizer got an empty parameter list")
        for group in items if isinstance(items[0], dict) else [{"params": items}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Optimise more parameters, with settings of their own."""
        op, params = type(self).__name__, param_group["params"]
        if isinstance(params, set):
            raise TypeError(f"{op}: parameters need an order, which a set does not have")
        items = [params] if isinstance(params, Tensor) else list(params)
        names = [item[0] for item in items if isinstance(item, tuple)]
        parameters = [item[1] if isinstance(item, tuple) else item for item in items]
        if names and len(names) < len(items):
            raise ValueError(f"{op}: either all the parameters have names, or none")
        for x in parameters:
            if not isinstance(x, Tensor):
                raise TypeError(f"optimizer can only optimize Tensors, not a {type(x).__name__}")
            if not (x.is_leaf or x.retains_grad):
                raise ValueError("can't optimize a non-leaf Tensor")
        if not set(map(id, self._parameters())).isdisjoint(map(id, parameters)):
            raise ValueError("some parameters appear in more than one parameter group")
        param_group.update({"params": parameters, **({"param_names": names} if names else {})})
        for name, default in self.defaults.items():
            if default is required and name not in param_group:
                raise ValueError(f"{op}: a parameter group did not give the required setting {name!r}")
            param_group.setdefault(name, default)
        self.param_groups.append(param_group)

    def _parameters(self) -> list[Tensor]:
        return [x for group in self.param_groups for x in group["params"]]

    def step(self, closure: Any = None) -> Any:
        """Update the parameters. `closure` computes the loss and its gradients, and returns the loss."""
        raise NotImplementedError

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, or fill them with zeros."""
        for x in self._parameters():
            if set_to_none:
                x.grad = None
            elif (grad := x.grad) is not None:
                write(grad.detach_(), core.filled(0, grad._array))

    def state_dict(self) -> StateDict:
        """The state and the groups, with numbers in place of the parameters. The tensors are not copied."""
        for hook in self._registered("before saving"):
            hook(self)
        numbers: dict[int, int] = {}
        for number, x in enumerate(self._parameters()):
            numbers.setdefault(id(x), number)
        result = {
            "state": {numbers[id(x)] if isinstance(x, Tensor) else x: kept for x, kept in self.state.items()},
            "param_groups": [
                {key: x for key, x in group.items() if key != "params"}
                | {"params": [numbers[id(x)] for x in group["params"]]}
                for group in self.param_groups
            ],
        }
        for hook in self._registered("after saving"):
            result = hook(self, result) or result
        return result

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over a copy of the state and the settings. If they do not fit, nothing changes."""
        state_dict = dict(state_dict)
        for hook in self._registered("before loading"):
            state_dict = hook(self, state_dict) or state_dict
        groups = copy.deepcopy(state_dict["param_groups"])
        if len(groups) != len(self.param_groups):
            raise ValueError("loaded state dict has a different number of parameter groups")
        owners: dict[Any, Tensor] = {}
        for saved, own in zip(groups, self.param_groups, strict=True):
            if len(saved["params"]) != len(own["params"]):
                raise ValueError(
                    "loaded state dict contains a parameter group that doesn't match the size of "
                    "optimizer's group"
                )
            owners.update(zip(saved["params"], own["params"], strict=True))
            saved["params"] = own["params"]
            if "param_names" in own:
                saved.setdefault("param_names", own["param_names"])
        state: dict[Any, Any] = defaultdict(dict)
        for key, kept in state_dict["state"].items():
            state[owners.get(key, key)] = self._copied(kept, owners[key]) if key in owners else kept
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._registered("after loading"):
            hook(self)

    def _copied(self, value: Any, parameter: Tensor, name: Any = None) -> Any:
        if isinstance(value, Tensor):
            value = value if name == "step" else self._in_state_type(value, parameter)
            return wrap(core.snapshot(value.__pywebgl_array__()))
        if isinstance(value, dict):
            return {key: self._copied(item, parameter, key) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return type(value)([self._copied(item, parameter) for item in value])
        return value

    def _in_state_type(self, value: Tensor, parameter: Tensor) -> Any:
        return value.to(parameter.dtype) if parameter.is_floating_point() else value

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines += [""] * bool(number) + [f"Parameter Group {number}"]
            lines += [f"    {name}: {group[name]}" for name in sorted(group) if name != "params"]
        return "\n".join([*lines, ")"])

    def _register(self, moment: str, hook: Hook, prepend: bool = False) -> RemovableHandle:
        hooks = vars(self).setdefault("_hooks", {}).setdefault(moment, {})
        handle = RemovableHandle(hooks)
        hooks[handle.id] = -handle.id if prepend else handle.id, hook
        return handle

    def _registered(self, moment: str) -> list[Hook]:
        return [hook for _, hook in sorted(self._hooks.get(moment, {}).values())]

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        return self._register("before step", hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        return self._register("after step", hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._register("before saving", hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._register("after saving", hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._register("before loading", hook, prepend)

    def register_load_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        return self._register("after loading", hook, prepend)
