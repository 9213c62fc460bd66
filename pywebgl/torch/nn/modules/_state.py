"""Saving and loading a module's tensors, in the steps that PyTorch lets a subclass replace."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from ....nn._module import IncompatibleKeys, Module
from ..._core.grad_mode import no_grad
from ..._core.history import RemovableHandle
from ..._core.tensor import Tensor
from ..parameter import Parameter

_EXTRA = "_extra_state"


class _IncompatibleKeys(IncompatibleKeys):
    def __repr__(self) -> str:
        return super().__repr__() if any(self) else "<All keys matched successfully>"


class Stateful(Module):
    def _add_state_hook(self, kind: str, hook: Any) -> RemovableHandle:
        hooks = vars(self).setdefault("_state_hooks", {})
        handle = RemovableHandle(hooks)
        hooks[handle.id] = kind, hook
        return handle

    def _state_hooks_of(self, kind: str) -> list[Any]:
        return [hook for own, hook in vars(self).get("_state_hooks", {}).values() if own == kind]

    def register_state_dict_pre_hook(self, hook: Any) -> RemovableHandle:
        return self._add_state_hook("saving", hook)

    def register_state_dict_post_hook(self, hook: Any) -> RemovableHandle:
        return self._add_state_hook("saved", hook)

    def register_load_state_dict_pre_hook(self, hook: Any) -> RemovableHandle:
        return self._add_state_hook("loading", hook)

    def register_load_state_dict_post_hook(self, hook: Any) -> RemovableHandle:
        return self._add_state_hook("loaded", hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def _register_load_state_dict_pre_hook(self, hook: Any, with_module: bool = False) -> RemovableHandle:
        return self._add_state_hook("loading", hook if with_module else lambda _, *args: hook(*args))

    def _saved_members(self) -> dict[str, Any]:
        members = self._parameters | self._buffers
        return {name: x for name, x in members.items() if x is not None and name not in self._unsaved}

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, x in self._saved_members().items():
            destination[prefix + name] = x if keep_vars else x.detach()
        if hasattr(type(self), "get_extra_state"):
            destination[prefix + _EXTRA] = self.get_extra_state()

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> Any:
        """The parameters and persistent buffers by name. They share the module's memory."""
        destination = OrderedDict() if destination is None else destination
        for hook in self._state_hooks_of("saving"):
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._members("_modules").items():
            if child is not None:
                child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in self._state_hooks_of("saved"):
            if (changed := hook(self, destination, prefix, {})) is not None:
                destination = changed
        return destination

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        for hook in self._state_hooks_of("loading"):
            hook(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        self._prepare_to_load(state_dict, prefix)
        own: dict[str, Any] = self._saved_members() | (
            {_EXTRA: None} if hasattr(type(self), "set_extra_state") else {}
        )
        for name, x in own.items():
            key = prefix + name
            value = state_dict.get(key)
            if key not in state_dict:
                if strict and name != "num_batches_tracked":  # which older files lack
                    missing_keys.append(key)
            elif name == _EXTRA:
                self.set_extra_state(value)
            elif not isinstance(value, Tensor):
                error_msgs.append(f'"{key}" must be a Tensor, not {type(value).__name__}')
            elif value.shape != x.shape and (value.shape, x.shape) != ((1,), ()):
                error_msgs.append(
                    f"size mismatch for {key}: copying a param with shape {value.shape} from checkpoint, "
                    f"the shape in current model is {x.shape}."
                )
            elif local_metadata.get("assign_to_params_buffers"):
                if isinstance(x, Parameter):
                    value = value if isinstance(value, Parameter) else Parameter(value, False)
                    value.requires_grad_(x.requires_grad)
                setattr(self, name, value)
            else:
                with no_grad():
                    x.copy_(value if value.shape == x.shape else value[0])
        for key in state_dict if strict else ():
            first, dot, _ = key[len(prefix) :].partition(".")
            if key.startswith(prefix) and (self._modules.get(first) is None if dot else first not in own):
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        """Copy the tensors into the module's own, or with `assign` make them its own."""
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        keys, faults = _IncompatibleKeys([], []), list[str]()
        metadata = getattr(state_dict, "_metadata", {})

        def load(module: Any, state: dict[str, Any], prefix: str) -> None:
            notes = {**metadata.get(prefix[:-1], {}), "assign_to_params_buffers": assign}
            module._load_from_state_dict(state, prefix, notes, True, *keys, faults)
            for name, child in module._modules.items():
                if child is not None:
                    start = f"{prefix}{name}."
                    load(child, {key: x for key, x in state.items() if key.startswith(start)}, start)
            for hook in module._state_hooks_of("loaded"):
                hook(module, keys)

        load(self, dict(state_dict), "")
        for kind, names in (("Unexpected", keys.unexpected_keys), ("Missing", keys.missing_keys)):
            if strict and names:
                listed = ", ".join(f'"{name}"' for name in names)
                faults.insert(0, f"{kind} key(s) in state_dict: {listed}. ")
        if faults:
            raise RuntimeError(
                "\n\t".join([f"Error(s) in loading state_dict for {type(self).__name__}:", *faults])
            )
        return keys
