"""Putting off a package's imports, so that ONNX operators can use one formula without loading every layer."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def names_on_first_use(namespace: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a package whose public names are in its module `_names`."""
    package = namespace["__name__"]

    def load() -> list[str]:
        public = {k: v for k, v in vars(import_module("._names", package)).items() if not k.startswith("_")}
        namespace.update(public, __all__=sorted(public))
        return sorted(namespace)

    def attribute(name: str) -> Any:
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        if name not in load():
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return namespace[name]

    return attribute, load
