"""Making `import torch` give this package."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class _Aliases:
    """Finds and loads `torch.x` as the very module `pywebgl.torch.x`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.startswith("torch.") and find_spec(f"pywebgl.{name}"):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"pywebgl.{module.__name__}")


def install() -> None:
    """From now on, `import torch` and its submodules give pywebgl's."""
    own = sys.modules["pywebgl.torch"]
    if sys.modules.get("torch") is own:
        return
    if sys.modules.get("torch") is not None:
        raise RuntimeError(
            "install: the real PyTorch is already imported; call install() before `import torch`"
        )
    sys.modules["torch"] = own
    sys.meta_path.insert(0, _Aliases())
