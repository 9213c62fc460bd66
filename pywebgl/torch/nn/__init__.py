"""`torch.nn`: the layers of `pywebgl.nn`, holding and taking tensors."""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import Any as _Any

from . import functional as functional
from . import init as init
from . import modules as modules
from .modules.module import Module as Module
from .parameter import Buffer as Buffer
from .parameter import Parameter as Parameter
from .parameter import UninitializedBuffer as UninitializedBuffer
from .parameter import UninitializedParameter as UninitializedParameter

globals().update({name: getattr(modules, name) for name in modules.__all__})


def __getattr__(name: str) -> _Any:
    if name == "DataParallel":
        return _import_module(".parallel", __name__).DataParallel
    if name.isidentifier() and not name.startswith("__") and _find_spec(f"{__name__}.{name}"):
        return _import_module(f".{name}", __name__)
    raise AttributeError(f"module 'torch.nn' has no attribute {name!r} in pywebgl.torch")
