"""ONNX's operators. Importing a module registers its functions; `registry` says how to write one."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
