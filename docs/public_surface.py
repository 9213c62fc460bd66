"""Every public name of pywebgl, for the reference and for the test that pins them."""

import ast
import enum
import functools
import importlib
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pywebgl._arrays import borrowed

MODULES = {
    "pw": "pywebgl",
    "fft": "pywebgl.fft",
    "linalg": "pywebgl.linalg",
    "random": "pywebgl.random",
    "nn": "pywebgl.nn",
    "F": "pywebgl.nn.functional",
    "init": "pywebgl.nn.init",
    "utils": "pywebgl.nn.utils",
    "rnn": "pywebgl.nn.utils.rnn",
    "parametrize": "pywebgl.nn.utils.parametrize",
    "parametrizations": "pywebgl.nn.utils.parametrizations",
    "optim": "pywebgl.optim",
    "lr_scheduler": "pywebgl.optim.lr_scheduler",
    "onnx": "pywebgl.onnx",
    "models": "pywebgl.models",
}
_PLAIN_FILES = ("rnn", "parametrize", "parametrizations")  # whose `dir` also shows what they import
# The plugin has no names of its own, and those of `torch` are PyTorch's.
_UNLISTED = ("pywebgl.pytest_plugin", "pywebgl.torch")
# Classes that users cannot import, but whose objects they are given.
RETURNED = {
    "pw": (
        "_transforms.compile.Compiled",
        "_kernel.Kernel",
        "_backends.webgl.profiling.Profile",
        "_backends.webgl.profiling.KernelProfile",
    ),
    "optim": ("optim._group.ParamGroup",),
    "onnx": ("onnx._signature.NodeArg", "onnx._session.ModelMetadata"),
}


class Entry(NamedTuple):
    module: str  # a key of MODULES
    name: str  # "sum", or "Array.sum"
    kind: str  # "function", "class", "returned", "method", "property", "attribute" or "value"
    item: Any

    @property
    def signature(self) -> str:
        """The parameters as a caller sees them, without annotations."""
        if self.kind not in ("function", "class", "method") or not _is_called(self.item):
            return ""
        function = self.item.__init__ if self.kind == "class" else self.item
        parameters = list(inspect.signature(function).parameters.values())
        bare = [p.replace(annotation=p.empty, default=_shown(p.default)) for p in parameters]
        return str(
            inspect.Signature(
                bare[1:] if self.kind != "function" and bare and bare[0].name in ("self", "x") else bare
            )
        )

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.item)


class _Text(str):
    __repr__ = str.__str__


def _shown(default: Any) -> Any:
    return _Text(default.name) if isinstance(default, (np.dtype, enum.Enum)) else default


def _is_ours(item: Any) -> bool:
    return inspect.isclass(item) and item.__module__.startswith("pywebgl")


def _is_called(item: Any) -> bool:
    """Errors and enumerations keep Python's constructors, and `Array`'s is not for users."""
    return not inspect.isclass(item) or not (
        issubclass(item, (Exception, enum.Enum)) or item.__name__ == "Array"
    )


@functools.cache
def _assigned(cls: type) -> set[str]:
    """The attributes that the class's code sets on `self`."""
    nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls))))
    stores = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
    return {node.attr for node in stores if ast.unparse(node.value) == "self"}


def _members(module: str, cls: type, public: list[Any]) -> Iterator[Entry]:
    """What the class adds to its public bases."""
    inherited = {base for parent in cls.__mro__[1:] if parent in public for base in parent.__mro__}
    own = [base for base in cls.__mro__ if _is_ours(base) and base not in inherited]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base), *_assigned(base))}
    names -= {name for base in inherited for name in vars(base)} - {"forward"}
    for name in sorted(name for name in names if not name.startswith("_") or name == "__call__"):
        item = getattr(cls, name, None)
        kind = "property" if isinstance(item, property) else "method" if callable(item) else "attribute"
        yield Entry(module, f"{cls.__name__}.{name}", kind, item)


@functools.cache
def entries() -> list[Entry]:
    """All that `dir` shows, so that a name which leaks is listed too."""
    found = []
    for short, path in MODULES.items():
        module = importlib.import_module(path)
        for name in {*(() if short in _PLAIN_FILES else dir(module)), *getattr(module, "__all__", ())}:
            if not name.startswith("_") and f"{path}.{name}" not in (*MODULES.values(), *_UNLISTED):
                item = getattr(module, name)
                kind = "class" if _is_ours(item) else "function" if inspect.isroutine(item) else "value"
                if short == "pw" and name in (*borrowed.__all__, "ndarray"):  # NumPy's own, and `Array`
                    kind = "value"
                found.append(Entry(short, name, kind, item))
        for place in RETURNED.get(short, ()):
            parent, _, name = f"pywebgl.{place}".rpartition(".")
            found.append(Entry(short, name, "returned", getattr(importlib.import_module(parent), name)))
    classes = [entry for entry in found if entry.kind in ("class", "returned")]
    for entry in classes:
        found += _members(entry.module, entry.item, [other.item for other in classes])
    return sorted(found, key=lambda entry: (list(MODULES).index(entry.module), entry.name.split(".")))


def promises() -> dict[str, str]:
    """For each full name, the line that pins it."""
    return {
        (name := f"{entry.module}.{entry.name}"): f"{name}{entry.signature}{' async' * entry.is_async}"
        for entry in entries()
    }
