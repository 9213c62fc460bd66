"""Putting off a package's imports, so that ONNX operators can use one formula without loading every layer."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any


def names_on_first_use(namespace: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for a package whose public names are in its module `_names`.

    If it has a module `_common_names`, a name is first looked for there.
    """
    package = namespace["__name__"]

    def take(module: str) -> dict[str, Any]:
        public = {k: v for k, v in vars(import_module(module, package)).items() if not k.startswith("_")}
        namespace.update(public)
        return public

    def load() -> list[str]:
        namespace["__all__"] = sorted(take("._names"))
        return sorted(namespace)

    def attribute(name: str) -> Any:
        if name.isidentifier() and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        is_common = find_spec(f"{package}._common_names") and name in take("._common_names")
        if not is_common and name not in load():
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return namespace[name]

    return attribute, load
