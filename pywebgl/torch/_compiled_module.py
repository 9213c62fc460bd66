"""What `torch.compile` makes of a module."""

from collections.abc import Callable
from typing import Any

from .nn import Module


class OptimizedModule(Module):
    """It holds the module as `_orig_mod`, and passes attributes on to it, as PyTorch's does."""

    def __init__(self, module: Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self._orig_mod = module
        vars(self).update(_compiled_call=call, training=module.training)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled_call(self._orig_mod, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        module = super().__getattr__("_orig_mod")
        return module if name == "_orig_mod" else getattr(module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_compiled_call" not in vars(self) or name in ("_orig_mod", "training"):
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)
