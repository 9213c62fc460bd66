"""Where a float16 model really rounds to float16.

As in onnxruntime, nodes pass float32 to each other, so that a layer norm written as separate nodes does not
overflow. Weights and feeds stay narrow. A value is rounded only where its type shows: as the output of a
graph, in a cast from float16 that follows a cast to it, and for `IsInf` and `BitCast`.
The same goes for bfloat16, whose values are all held in float32.
"""

from collections.abc import Mapping

from .._ir.dtypes import FLOAT16
from ._model import Graph, Step
from ._ops import registry
from ._ops.element_types import BFLOAT16
from ._ops.index import OWN_DOMAIN
from ._signature import ValueType
from ._values import Constant

_ROUNDINGS = {10: "RoundToHalf", BFLOAT16: "RoundToBfloat16"}  # by the codes of their types
_CASTS = ("Cast", "CastLike")
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype")
# A float result has the type of the first input that may be a float, or else of the input named here.
_TYPED_BY = {"CastLike": 1, "OneHot": 2, "RMSNormalization": 1, "SequenceInsert": 1}
# Their second and third outputs are float32.
_WITH_STATISTICS = [f"{kind}LayerNormalization" for kind in ("", "Simplified", "Skip", "SkipSimplified")]
_NEVER_FLOAT = ("bool", "index", "int", "quantized")


def insert_roundings(graph: Graph, constants: Mapping[int, Constant]) -> None:
    for code in _ROUNDINGS:
        _insert(graph, code, {value for value, known in constants.items() if known.code == code}, set())


def _insert(graph: Graph, code: int, halves: set[int], cast: set[int]) -> list[bool]:
    """Adds to `halves` the values that are float16 if they are floats. Returns which outputs are."""
    steps: list[Step] = []
    done: set[int] = set()

    def rounded(value: int) -> int:
        if value not in done:
            done.add(value)
            (rounding,) = registry.versions(OWN_DOMAIN, _ROUNDINGS[code])
            steps.append(Step("rounding to 16 bits", rounding, (value,), (-value,), {}, {}))
        return -value

    halves.update(port.value for port in graph.inputs if _code(port.declared) == code)
    for step in graph.steps:
        name, first = step.operator.name, next(iter(step.inputs), 0)
        made = _half_outputs(step, code, halves, cast)
        halves.update(value for value in made if value)
        if first in halves and (name in ("IsInf", "BitCast") or (name in _CASTS and first in cast)):
            step = step._replace(inputs=(rounded(first), *step.inputs[1:]))
        if name in _CASTS:
            cast.update(made)
        steps.append(step)
    found = [_code(p.declared) == code if _code(p.declared) else p.value in halves for p in graph.outputs]
    ports = zip(graph.outputs, found, strict=True)
    graph.outputs = [port._replace(value=rounded(port.value)) if half else port for port, half in ports]
    graph.steps = steps
    return found


def _half_outputs(step: Step, code: int, halves: set[int], cast: set[int]) -> tuple[int, ...]:
    if step.bodies:  # their last inputs and outputs are the node's
        for body in step.bodies.values():
            fed = zip(body.inputs[::-1], step.inputs[::-1], strict=False)
            halves.update([port.value for port, value in fed if value in halves])
            found = _insert(body, code, halves, cast)
        return tuple(value for value, half in zip(step.outputs[::-1], found[::-1], strict=False) if half)
    if not _gives_halves(step, code, halves):
        return ()
    return step.outputs[::3] if step.operator.name in _WITH_STATISTICS else step.outputs


def _gives_halves(step: Step, code: int, halves: set[int]) -> bool:
    operator, attributes = step.operator, step.attributes
    for name in _TYPE_ATTRIBUTES:
        if attributes.get(name):
            return bool(attributes[name] == code)
    if operator.name == "ConstantOfShape":
        return code != BFLOAT16 and "value" in attributes and attributes["value"].dtype == FLOAT16
    floats = (at for at, taken in enumerate(operator.inputs) if not taken.word.startswith(_NEVER_FLOAT))
    at = _TYPED_BY.get(operator.name, next(floats, len(step.inputs)))
    return at < len(step.inputs) and step.inputs[at] in halves


def _code(declared: ValueType) -> int:
    return _code(declared.item) if declared.item else declared.code
