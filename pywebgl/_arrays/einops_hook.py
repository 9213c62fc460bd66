"""Telling einops about our arrays, whichever of the two is imported first, without importing it."""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_BACKENDS = "einops._backends"


def _register(backends: ModuleType) -> None:
    from .protocols import einops_backend

    # einops finds its backends among the subclasses, which are only weakly held.
    vars(backends)["PywebglBackend"] = einops_backend(backends.AbstractBackend)


class _Watcher:
    """An import hook that lets the usual loader run that one module, and then registers."""

    _loader: Any

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != _BACKENDS or (spec := PathFinder.find_spec(name, path)) is None:
            return None
        self._loader, spec.loader = spec.loader, self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)


def install() -> None:
    if _BACKENDS in sys.modules:
        _register(sys.modules[_BACKENDS])
    else:
        sys.meta_path.insert(0, _Watcher())
