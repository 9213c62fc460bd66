"""TorchScript's decorators leave code as it is, as they do with `PYTORCH_JIT=0`."""

from typing import Any
from typing import Final as Final

from .nn import Module


def script(obj: Any) -> Any:
    return obj


export = unused = script_method = script_if_tracing = script


def ignore(drop: Any = False) -> Any:
    return drop if callable(drop) else script


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def is_scripting() -> bool:
    return False


is_tracing = is_scripting


class ScriptModule(Module):
    """A plain module. Libraries ask whether a module is one, and older ones derive from it."""
