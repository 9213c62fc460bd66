"""Which gradient belongs to which of an optimiser's parameters. What is in doubt is refused."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._arrays.array import Array
from .._arrays.convert import as_array
from .._transforms.gradients.ownership import ModuleGradients, modules_of


def match(op: str, grads: Any, parameters: list[Array], names: dict[str, Array]) -> dict[int, Array]:
    """The gradients by their parameter's id. Those of another optimiser's parameters are left out."""
    owned = set(map(id, parameters))
    found: dict[int, Array] = {}
    for label, parameter, grad in _pairs(op, grads, parameters, names):
        if grad is None or id(parameter) not in owned:
            continue
        grad = as_array(op, grad, parameter)
        if grad.shape != parameter.shape:
            raise ValueError(f"{op}: the gradient {label} has the shape {grad.shape}, not {parameter.shape}")
        if found.setdefault(id(parameter), grad)._node is not grad._node:
            raise ValueError(f"{op}: the parameter of {label} was given two different gradients")
    if not found:
        raise ValueError(f"{op}: none of the gradients is for this optimiser's parameters; are they frozen?")
    return found


def _pairs(
    op: str, grads: Any, parameters: list[Array], names: dict[str, Array]
) -> Iterator[tuple[str, Array, Any]]:
    if isinstance(grads, Array) and len(parameters) == 1:
        grads = [grads]
    if not isinstance(grads, (Mapping, list, tuple)):
        raise TypeError(
            f"{op}: it takes the gradients: `loss, grads = pw.value_and_grad(f)(model)`, `opt.step(grads)`"
        )
    items = list(grads.values() if isinstance(grads, Mapping) else grads)
    if all(isinstance(item, Mapping) for item in items):  # of several modules
        for item in items:
            yield from _pairs(op, item, parameters, names)
    elif isinstance(grads, Mapping):
        owners = _owners(op, grads, parameters, names)
        yield from ((repr(name), owners[name], grad) for name, grad in grads.items())
    elif len(items) == len(parameters):
        yield from ((f"at {at}", parameters[at], grad) for at, grad in enumerate(items))
    else:
        raise ValueError(f"{op}: there are {len(items)} gradients for {len(parameters)} parameters")


def _owners(
    op: str, grads: Mapping[str, Any], parameters: list[Array], names: dict[str, Array]
) -> Mapping[str, Array]:
    """The parameter behind each name."""
    if isinstance(grads, ModuleGradients) and grads.keys() <= grads._parameters.keys():
        return grads._parameters
    if grads.keys() <= names.keys():
        return names
    owned = set(map(id, parameters))
    tables = [names, *(dict(module.named_parameters()) for module in modules_of(parameters))]
    tables = [table for table in tables if not owned.isdisjoint(map(id, table.values()))]
    readings = {
        tuple([id(table[name]) for name in grads]): table for table in tables if grads.keys() <= table.keys()
    }
    if len(readings) == 1:
        return readings.popitem()[1]
    if readings:
        raise ValueError(
            f"{op}: names such as {next(iter(grads))!r} fit several modules; pass the dict that pw.grad "
            "returned (its values may be replaced), or put the modules in one"
        )
    closest = max(tables, key=lambda table: len(grads.keys() & table.keys()), default={})
    unknown = next(name for name in grads if name not in closest)
    hint = "" if tables else "; give the optimiser a dict of its parameters, or pass the gradients as a list"
    raise ValueError(f"{op}: no parameter is named {unknown!r}{hint}")
