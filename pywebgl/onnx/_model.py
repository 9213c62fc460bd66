"""From the protobuf message to checked graphs of steps: sorted, with functions inlined and names gone.

A value is known by a number that is unique in the model. 0 stands for an omitted input or output.
"""

from __future__ import annotations

import inspect
import itertools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ._files import MAX_NESTING, ExternalReader
from ._ops import registry
from ._ops.attributes import TYPE_NAMES
from ._ops.element_types import STRING, type_name
from ._ops.index import OWN_DOMAIN
from ._ops.registry import Operator, Unsupported
from ._ordering import in_order, subgraphs
from ._signature import ValueType, read_type
from ._stand_ins import StandIns, Vocabulary
from ._tensors import read_attribute, read_sparse_tensor, read_tensor
from ._values import Constant

NEWEST_OPSET = 29
MAX_NODES = 500_000  # once functions are inlined
_GRAPH = TYPE_NAMES.index("graph")


class Port(NamedTuple):
    """An input or output of a graph."""

    name: str
    value: int
    declared: ValueType


class Step(NamedTuple):
    label: str  # for messages
    operator: Operator
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    attributes: dict[str, Any]
    bodies: dict[str, Graph]


@dataclass
class Graph:
    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


class _Scope(NamedTuple):
    names: ChainMap[str, int]
    opsets: Mapping[str, int]
    arguments: (
        Mapping[str, tuple[Any, _Scope]] | None
    )  # a function's attributes, and the scopes that set them
    depth: int

    def nested(self, **changes: Any) -> _Scope:
        if self.depth >= MAX_NESTING:
            raise ValueError(f"the model nests subgraphs and functions deeper than the limit, {MAX_NESTING}")
        return self._replace(depth=self.depth + 1, **changes)


def read_model(proto: Any, external: ExternalReader) -> tuple[Graph, dict[int, Constant], Vocabulary]:
    """The main graph, the initializers of every graph, and the numbers of their strings."""
    reader = _Reader(proto, external)
    _check_count(reader.inlined_size(proto.graph.node, ()))
    graph = reader.graph(proto.graph, _Scope(ChainMap(), _opsets(proto), None, 0))
    if reader.refusals:
        raise NotImplementedError(
            f"the model uses what pywebgl does not support: {'; '.join(reader.refusals)}"
        )
    return graph, reader.constants, reader.stand_ins.vocabulary


def _check_count(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise ValueError(f"the model has more nodes than the limit, {MAX_NODES}")


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _opsets(proto: Any) -> dict[str, int]:
    return {_domain(entry.domain): entry.version for entry in proto.opset_import}


class _Reader:
    def __init__(self, proto: Any, external: ExternalReader) -> None:
        self.constants: dict[int, Constant] = {}
        self.refusals: dict[str, None] = {}
        self.stand_ins = StandIns()
        self._external = external
        self._functions = {(_domain(f.domain), f.name, f.overload): f for f in proto.functions}
        self._sizes: dict[int, int] = {}
        self._numbers = itertools.count(1)
        self._count = 0

    def _function(self, node: Any) -> Any:
        return self._functions.get((_domain(node.domain), node.op_type, node.overload))

    def inlined_size(self, nodes: Sequence[Any], callers: tuple[int, ...]) -> int:
        size = len(nodes)
        for node in nodes:
            size += sum(self.inlined_size(graph.node, callers) for graph in subgraphs(node))
            if (function := self._function(node)) is not None:
                if id(function) in callers:
                    raise ValueError(f"the function {function.name!r} calls itself")
                if len(callers) >= MAX_NESTING:
                    raise ValueError(f"the model nests functions deeper than the limit, {MAX_NESTING}")
                if id(function) not in self._sizes:
                    self._sizes[id(function)] = self.inlined_size(function.node, (*callers, id(function)))
                size += self._sizes[id(function)]
        return size

    def graph(self, proto: Any, outer: _Scope) -> Graph:
        scope, graph = outer._replace(names=outer.names.new_child()), Graph()
        named = [*proto.input, *proto.initializer, *(sparse.values for sparse in proto.sparse_initializer)]
        if not all(item.name for item in named):
            raise ValueError(f"the graph {proto.name!r} has an input or an initializer with no name")
        for info in proto.input:
            graph.inputs.append(self._port(info, self._define(info.name, scope)))
            port = graph.inputs[-1]
            self.stand_ins.note(port.value, port.declared.code)
            if port.declared.holds_stand_ins or (outer.depth and port.value in self.stand_ins.kinds):
                self.refusals[f"the input {port.name!r} of type {port.declared}"] = None
        declared = {port.name: port.value for port in graph.inputs}
        dense = [(tensor.name, read_tensor, tensor) for tensor in proto.initializer]
        sparse = [(tensor.values.name, read_sparse_tensor, tensor) for tensor in proto.sparse_initializer]
        for name, read, tensor in dense + sparse:
            value = declared.pop(name, 0) or self._define(name, scope)
            try:
                self._constant(
                    value, read(tensor, self._external), getattr(tensor, "values", tensor).data_type
                )
            except Unsupported as refusal:
                self.refusals[str(refusal)] = None
        self._nodes(proto.node, scope, graph.steps)
        graph.outputs = [self._port(info, _look_up(info.name, scope, "an output")) for info in proto.output]
        graph.outputs = [self._output(port, outer.depth > 0) for port in graph.outputs]
        return graph

    def _constant(self, value: int, values: np.ndarray, code: int = 0) -> int:
        self.stand_ins.note(value, code)
        self.constants[value] = Constant(
            self.stand_ins.vocabulary.encoded(values) if code == STRING else values, code
        )
        return value

    def _output(self, port: Port, nested: bool) -> Port:
        """With the type that its value stands for, if any."""
        kind, declared = self.stand_ins.kinds.get(port.value), port.declared
        if kind and nested:
            self.refusals["strings, maps or integers of less than 8 bits as a subgraph's output"] = None
        elif isinstance(kind, tuple):
            return port._replace(declared=replace(declared, keys=kind))
        elif kind and not declared.code:
            return port._replace(declared=ValueType("tensor", kind))
        elif not self.refusals and (declared.holds_stand_ins or (kind or 0) != declared.stand_in):
            raise ValueError(f"the output {port.name!r} is declared as {declared}, but is of another type")
        return port

    def _port(self, info: Any, value: int) -> Port:
        try:
            return Port(info.name, value, read_type(info.type))
        except Unsupported as refusal:
            self.refusals[str(refusal)] = None
            return Port(info.name, value, ValueType(""))

    def _define(self, name: str, scope: _Scope, value: int | None = None) -> int:
        if not name:
            return 0
        if name in scope.names.maps[0]:
            raise ValueError(f"the graph defines the value {name!r} twice")
        scope.names[name] = value = next(self._numbers) if value is None else value
        return value

    def _nodes(self, nodes: Sequence[Any], scope: _Scope, steps: list[Step]) -> None:
        self._count += len(nodes)  # a graph that a function is given may be inlined many times
        _check_count(self._count)
        for node in in_order(nodes):
            label = f"the {node.op_type} node {node.name or next(iter(node.output), '')!r}"
            inputs = [_look_up(name, scope, f"an input of {label}") if name else 0 for name in node.input]
            attributes = _attributes(node, scope, label)
            if (function := self._function(node)) is not None:
                results = self._inline(function, inputs, attributes, scope, steps)
                if len(node.output) > len(results) or len(inputs) > len(function.input):
                    raise ValueError(f"{label} has more inputs or outputs than its function")
                for name, value in zip(node.output, results, strict=False):
                    self._define(name, scope, value)
                continue
            bodies = {
                name: self.graph(attribute.g, owner._replace(depth=scope.depth).nested())
                for name, (attribute, owner) in attributes.items()
                if attribute.type == _GRAPH
            }
            outputs = [self._define(name, scope) for name in node.output]
            try:
                step = self._step(node, label, scope, inputs, outputs, attributes, bodies)
            except Unsupported as refusal:
                name = f"{node.domain}.{node.op_type}" if _domain(node.domain) else str(node.op_type)
                self.refusals[f"{name} with {refusal}" if str(refusal) else name] = None
                continue
            if (
                node.op_type == "Constant" and len(step.outputs) == 1 and step.outputs[0]
            ):  # some exporters keep every weight in one
                code = attributes["value"][0].t.data_type if "value" in attributes else 0
                self._constant(step.outputs[0], step.operator.function(**step.attributes), code)
            else:
                steps.append(step)

    def _inline(
        self, function: Any, inputs: list[int], attributes: dict[str, Any], caller: _Scope, steps: list[Step]
    ) -> list[int]:
        names = dict.fromkeys(function.input, 0) | dict(zip(function.input, inputs, strict=False))
        defaults = {attribute.name: (attribute, caller) for attribute in function.attribute_proto}
        opsets = {**caller.opsets, **_opsets(function)}
        scope = caller.nested(names=ChainMap(names), opsets=opsets, arguments=defaults | attributes)
        self._nodes(function.node, scope, steps)
        return [_look_up(name, scope, f"an output of {function.name!r}") for name in function.output]

    def _step(
        self,
        node: Any,
        label: str,
        scope: _Scope,
        inputs: list[int],
        outputs: list[int],
        protos: Mapping[str, tuple[Any, _Scope]],
        bodies: dict[str, Graph],
    ) -> Step:
        operator, opset = _operator(node, scope)
        given = {name: proto for name, (proto, _) in protos.items()}
        attributes = {
            name: read_attribute(given[name], self._external) for name in given if name not in bodies
        }
        try:
            operator.check_attributes(attributes | bodies, {name: given[name].type for name in given})
        except ValueError as error:
            raise ValueError(f"{label}: {error}") from error
        while outputs and not outputs[-1] and operator.name != "Split":  # whose parts go by their number
            outputs.pop()
        while len(inputs) > operator.required_inputs and not inputs[-1]:
            inputs.pop()
        if len(inputs) < operator.required_inputs or (
            len(inputs) > len(operator.places) and not operator.rest
        ):
            raise ValueError(f"{label} cannot have {len(inputs)} inputs at opset {opset}")
        implied = {"outputs": len(outputs), "opset": opset}
        attributes |= {name: value for name, value in implied.items() if name in operator.keywords}
        if missing := operator.required_keywords - attributes.keys() - bodies.keys():
            raise ValueError(f"{label} lacks the attribute {min(missing)!r}")
        if operator.name != "Constant" and (
            codes := {ValueType("", x.t.data_type).stand_in for x in given.values()} - {0}
        ):
            raise Unsupported(f"the element type {type_name(codes.pop())}")
        self.stand_ins.follow(operator, inputs, outputs, attributes)
        if operator.lowered:
            try:
                name, tables, attributes = inspect.unwrap(operator.function)(None, **attributes)
            except ValueError as error:
                raise ValueError(f"{label}: {error}") from error
            (operator,) = registry.versions(OWN_DOMAIN, name)
            inputs += [self._constant(next(self._numbers), table) for table in tables]
        return Step(label, operator, tuple(inputs), tuple(outputs), attributes, bodies)


def _operator(node: Any, scope: _Scope) -> tuple[Operator, int]:
    domain = _domain(node.domain)
    if domain == OWN_DOMAIN or not registry.versions(domain, node.op_type):
        raise Unsupported()
    if domain not in scope.opsets:
        raise ValueError(f"the model uses {node.op_type} but imports no opset of the domain {domain!r}")
    opset = scope.opsets[domain]
    operator = registry.find(domain, node.op_type, opset)
    if operator is None or opset > NEWEST_OPSET:
        raise Unsupported(f"opset {opset}")
    return operator, opset


def _look_up(name: str, scope: _Scope, role: str) -> int:
    try:
        return scope.names[name]
    except KeyError:
        raise ValueError(f"nothing defines {name!r}, {role}") from None


def _attributes(node: Any, scope: _Scope, label: str) -> dict[str, tuple[Any, _Scope]]:
    found = {}
    for attribute in node.attribute:
        if attribute.name in found:
            raise ValueError(f"{label} has the attribute {attribute.name!r} twice")
        if not attribute.ref_attr_name:
            found[attribute.name] = attribute, scope
        elif scope.arguments is None:
            raise ValueError(
                f"{label} refers to the attribute {attribute.ref_attr_name!r} outside a function"
            )
        elif attribute.ref_attr_name in scope.arguments:
            found[attribute.name] = scope.arguments[attribute.ref_attr_name]
    return found
