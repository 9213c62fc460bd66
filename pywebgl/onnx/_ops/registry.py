"""How an ONNX operator is declared.

An operator is a short function over `nn.functional` and the array layer:

    @operator("Reshape", 5, "any index[_]", host=["shape"])
    def reshape(x: Array, shape: np.ndarray, *, allowzero: Flag = 0) -> Array: ...

Inputs are positional, and None when the node omits them. Attributes are keyword-only, with ONNX's names
and defaults, annotated as `attributes` lists. A node with an attribute that the function does not name, or
that does not suit its annotation, is refused at load. More keywords are given to a function that names
them: `outputs`, the node's number of outputs, `opset`, the model's version, `element_code`, its first input's
type if that is one of `_stand_ins`, and `filled`, which `_growing` explains. The result is one value, or
a tuple with at least `outputs` of them. A list is an ONNX sequence.

A value is a `pw.Array` or, for constants and shape arithmetic, a host `np.ndarray`.
The function gets arrays, except where its declaration asks for host values, and may return either.
It runs inside a trace, so it cannot read an array and must not keep one.
"""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..._arrays import Array
from .attributes import Attribute, described
from .index import module_of
from .inputs import Input, prepared
from .limits import MOST_ON_HOST

Value = Array | np.ndarray
Function = TypeVar("Function", bound=Callable[..., Any])

GPU, HOST, EITHER, KNOWN = "gpu", "host", "either", "known"
GIVEN = ("outputs", "opset", "element_code", "filled")  # keywords that are not attributes


class Unsupported(NotImplementedError):
    """Valid ONNX that pywebgl does not run. The message is a phrase, such as "mode 'area'"."""


class Lowered(NamedTuple):
    """An operator of pywebgl's own domain that takes a node's place, with tables as further inputs."""

    name: str
    tables: list[np.ndarray]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Operator:
    domain: str
    name: str
    since: int
    function: Callable[..., Any]
    on_host: Callable[..., Any] | None
    dynamic: bool
    random: bool
    lowered: bool
    places: tuple[str, ...]  # of each named input
    rest: str | None  # the place of further inputs, if the function takes any number
    inputs: tuple[Input, ...]
    required_inputs: int
    keywords: Mapping[str, Any]  # their annotations
    required_keywords: frozenset[str]
    choices: Mapping[str, Collection[Any]]
    check: Callable[..., object] | None

    @functools.cached_property
    def attributes(self) -> dict[str, Attribute]:
        return {name: described(kind) for name, kind in self.keywords.items() if name not in GIVEN}

    def check_attributes(self, attributes: Mapping[str, Any], codes: Mapping[str, int]) -> None:
        for name, value in attributes.items():
            if name not in self.attributes:
                raise Unsupported(f"the attribute {name!r}")
            self.attributes[name].check(name, codes[name], value)
            if name in self.choices and value not in self.choices[name]:
                raise Unsupported(f"{name}={value!r}")
        if self.check is not None:
            self.check(**attributes)


# By (domain, name), newest first.
_OPERATORS: dict[tuple[str, str], list[Operator]] = {}


def operator(
    name: str,
    since: int = 1,
    takes: str = "float",
    *,
    domain: str = "",
    host: Sequence[str] = (),
    either: Sequence[str] = (),
    known: Sequence[str] = (),
    narrow: Sequence[str] = (),
    on_host: Callable[..., Any] | bool = False,
    dynamic: bool = False,
    random: bool = False,
    lowered: bool = False,
    choices: Mapping[str, Collection[Any]] | None = None,
    check: Callable[..., object] | None = None,
) -> Callable[[Function], Function]:
    """Register a function as `name`, from opset `since` until the next registration of that name.

    takes: the types and shapes of the inputs, as `inputs` explains. Others never reach the function.
    host: inputs that must be np.ndarrays, such as Reshape's shape. If one was computed on the GPU, the
        runner reads it and the replay splits there. Each new value traces again.
    either: inputs that come as they are: np.ndarrays if they are small constants or shape arithmetic.
    known: the same, but a constant of any size is an np.ndarray.
    narrow: weights that stay float16, because the function reads them without a float32 copy.
    on_host: what runs instead when every input is such a host value. It takes the same arguments, as
        np.ndarrays. True means that the function itself handles both kinds.
    dynamic: the result's shape depends on data. The function runs outside any trace, and may read.
    random: two calls on the same inputs differ. Any other function may be run once for many nodes.
    lowered: the function runs once, at load, on the attributes alone, and returns a `Lowered`.
    choices: the supported values of attributes. Any other is refused at load.
    check: called at load with the attributes that the node sets, as keywords. It raises `Unsupported`.
    """

    def register(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        inputs = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        rest = [p for p in parameters if p.kind is p.VAR_POSITIONAL]
        keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
        places = dict.fromkeys([p.name for p in (*inputs, *rest)], GPU)
        if unknown := {*host, *either, *known, *narrow} - places.keys():
            raise TypeError(f"operator: {name} has no input named {unknown.pop()!r}")
        places |= dict.fromkeys(host, HOST) | dict.fromkeys(either, EITHER) | dict.fromkeys(known, KNOWN)
        words = takes.split()
        taken = tuple(
            Input(
                p.name,
                words[min(at, len(words) - 1)],
                p.default is None or _admits_none(p.annotation),
                p.name in narrow,
            )
            for at, p in enumerate((*inputs, *rest))
        )
        found = _OPERATORS.setdefault((domain, name), [])
        if any(version.since == since for version in found):
            raise TypeError(f"operator: {name} is registered twice for opset {since}")
        found.append(
            Operator(
                domain=domain,
                lowered=lowered,
                name=name,
                since=since,
                function=_checking(taken, function),
                on_host=_checking(taken, _if_small(function if on_host is True else on_host))
                if on_host
                else None,
                dynamic=dynamic,
                random=random,
                places=tuple(places[p.name] for p in inputs),
                rest=places[rest[0].name] if rest else None,
                inputs=taken,
                required_inputs=sum(p.default is p.empty for p in inputs),
                keywords={p.name: p.annotation for p in keywords},
                required_keywords=frozenset(p.name for p in keywords if p.default is p.empty),
                choices=choices or {},
                check=check,
            )
        )
        found.sort(key=lambda version: -version.since)
        return function

    return register


def _admits_none(annotation: Any) -> bool:
    return type(None) in getattr(annotation, "__args__", ())


def _if_small(on_host: Callable[..., Any]) -> Callable[..., Any]:
    def run(*values: Any, **attributes: Any) -> Any:
        large = any(x is not None and x.size > MOST_ON_HOST for x in values)
        return NotImplemented if large else on_host(*values, **attributes)

    return run


def _checking(inputs: tuple[Input, ...], function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def checked(*values: Any, **attributes: Any) -> Any:
        return function(*prepared(inputs, values), **attributes)

    return checked


def versions(domain: str, name: str) -> list[Operator]:
    """Every registration of an operator, newest first. One that `index` lacks makes every module load."""
    if module := module_of(domain, name):
        importlib.import_module(f".{module}", __package__)
    return _OPERATORS.get((domain, name)) or all_operators().get((domain, name), [])


@functools.cache
def all_operators() -> dict[tuple[str, str], list[Operator]]:
    for module in pkgutil.iter_modules(importlib.import_module(__package__).__path__):
        importlib.import_module(f".{module.name}", __package__)
    return _OPERATORS


def find(domain: str, name: str, opset: int) -> Operator | None:
    return next((version for version in versions(domain, name) if version.since <= opset), None)
