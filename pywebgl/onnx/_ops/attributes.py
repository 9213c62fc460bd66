"""What an attribute may be, as told by the annotation of its keyword."""

import types
import typing
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

Flag = Annotated[int, range(2)]
Size = Annotated[int, range(2**31)]
Count = Annotated[int, range(1, 2**31)]
Sizes = Sequence[Size]
Counts = Sequence[Count]

# The names of AttributeProto's types, in the order of their codes.
TYPE_NAMES = (
    *("undefined", "float", "int", "string", "tensor", "graph", "floats", "ints", "strings", "tensors"),
    *("graphs", "sparse_tensor", "sparse_tensors", "type_proto", "type_protos"),
)
SparseTensor = Annotated[np.ndarray, "sparse_tensor"]
TypeProto = Annotated[object, "type_proto"]
Subgraph = Annotated[Any, "graph"]  # a `_runner.Body`

_PLAIN = {float: "float", int: "int", str: "string", np.ndarray: "tensor"}


class Attribute(NamedTuple):
    type_name: str
    bounds: range | None = None

    def check(self, name: str, code: int, value: Any) -> None:
        if TYPE_NAMES.index(self.type_name) != code:
            raise ValueError(f"the attribute {name!r} must be of type {self.type_name}")
        values = value if isinstance(value, tuple) else [value]
        if self.bounds and not all(item in self.bounds for item in values):
            raise ValueError(f"{name} must be from {self.bounds[0]} to {self.bounds[-1]}, not {value}")


def described(annotation: Any) -> Attribute:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is None:
        return Attribute(_PLAIN[annotation])
    if origin is Annotated:
        return Attribute("int", arguments[1]) if arguments[0] is int else Attribute(arguments[1])
    item = described(arguments[0])
    return (
        item if origin in (typing.Union, types.UnionType) else item._replace(type_name=item.type_name + "s")
    )
