"""Keeping narrow weights packed, so that no run writes a widened copy of one.

A constant matrix is followed through `Transpose`, `Cast` and `DequantizeLinear`. A product or lookup that it
reaches is given the packed parts as further inputs, and the steps on the way are then no longer needed.
"""

import contextlib
import dataclasses
import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from .._ir.dtypes import FLOAT16, FLOAT32
from ._model import Graph, Step
from ._ops import registry
from ._ops.element_types import BFLOAT16, NARROW_BITS
from ._ops.index import OWN_DOMAIN
from ._ops.matrices import Form, Matrix
from ._values import Constant

_PARTS = 3  # words, scales and zero points
_REAL_PRODUCTS = ("MatMul", "Gemm", "FusedMatMul")
# The positions of the weight and of its zero point.
_INTEGER_PRODUCTS = {
    "MatMulInteger": (1, 3),
    "QLinearMatMul": (3, 5),
    "MatMulIntegerToFloat": (1, 5),
    "DynamicQuantizeMatMul": (1, 3),
}


class _Weight(NamedTuple):
    """What has been done to a constant. Other constants are given by their numbers."""

    root: int
    transposed: bool = False
    widened: bool = False
    scale: int = 0
    zero: int = 0
    axis: int | None = None  # of the root, if the scale varies along one
    block: int = 0


def pack_weights(graph: Graph, constants: dict[int, Constant], overridable: set[int]) -> None:
    narrow = [
        x for x in constants.values() if (x.dtype.itemsize <= 2 or x.code == BFLOAT16) and not x.is_small
    ]
    if narrow:
        packer = _Packer(constants, overridable)
        packer.rewrite(graph, sharing=False)
        if packer.packed:
            packer.rewrite(graph, sharing=True)


@functools.cache
def _taking_parts(domain: str, name: str, since: int, at: int) -> registry.Operator:
    """The operator, with the parts of its input at `at` before all its inputs."""
    operator = registry.find(domain, name, since)
    assert operator is not None

    def function(*values: Any, form: Form, **attributes: Any) -> Any:
        inputs = list(values[_PARTS:])
        inputs[at] = Matrix(form, [part for part in values[:_PARTS] if part is not None])
        return operator.function(*inputs, **attributes)

    places = (*[registry.GPU] * _PARTS, *operator.places)
    return dataclasses.replace(
        operator, name=f"{name}, packed", function=function, on_host=None, places=places
    )


def _as(step: Step, domain: str, name: str, inputs: tuple[int, ...], **attributes: Any) -> Step:
    return step._replace(operator=registry.versions(domain, name)[0], inputs=inputs, attributes=attributes)


class _Packer:
    def __init__(self, constants: dict[int, Constant], overridable: set[int]) -> None:
        self._constants = constants
        self._known = {value: x for value, x in constants.items() if value not in overridable}
        self._weights = {
            v: _Weight(v) for v, x in self._known.items() if len(x.shape) == 2 and not x.is_small
        }
        self._lookups: dict[int, Step] = {}
        self.packed: dict[Any, tuple[Form, tuple[int, ...]]] = {}
        self._numbers = itertools.count(2**40)  # past those of the model's own values

    def rewrite(self, graph: Graph, sharing: bool) -> None:
        """With `sharing`, a use that widens nothing takes a packed copy too, if there is one already."""
        for at, step in enumerate(graph.steps):
            for body in step.bodies.values():
                self.rewrite(body, sharing)
            if len(step.outputs) == 1 and step.inputs:
                # What cannot be packed runs as it is, and an invalid node raises then.
                with contextlib.suppress(IndexError, KeyError, TypeError, ValueError):
                    graph.steps[at] = self._rewritten(step, sharing) or step

    def _rewritten(self, step: Step, sharing: bool) -> Step | None:
        name, attributes, inputs = step.operator.name, step.attributes, (*step.inputs, *[0] * 6)
        if name in _REAL_PRODUCTS and not (attributes.get("transBatchA") or attributes.get("transBatchB")):
            return self._real(step, 1, self._weights[inputs[1]], int(bool(attributes.get("transB"))))
        if name in _INTEGER_PRODUCTS:
            return self._integer(step, *_INTEGER_PRODUCTS[name])
        if name == "MatMulNBits":
            return self._n_bits(step, *inputs[1:6])
        if name == "GatherBlockQuantized":
            return self._block_lookup(step, *inputs[:4])
        if name == "Gather" and attributes.get("axis", 0) in (0, -2):
            weight = self._weights[inputs[0]]
            self._lookups[step.outputs[0]] = step
            return self._real(step, 0, weight, 1)
        if name == "DequantizeLinear" and sharing and inputs[0] in self._lookups:
            lookup = self._lookups[inputs[0]]
            weight = self._dequantized(self._weights[lookup.inputs[0]], step)
            if weight.axis is None and any(key[0] == weight.root for key in self.packed):
                return self._real(lookup._replace(outputs=step.outputs), 0, weight, 1)
        elif name in ("Identity", "Transpose", "Cast", "DequantizeLinear"):
            if inputs[0] in self._known and name == "Identity":
                self._known[step.outputs[0]] = self._known[inputs[0]]
            self._weights[step.outputs[0]] = self._followed(self._weights[inputs[0]], step)
        return None

    def _followed(self, weight: _Weight, step: Step) -> _Weight:
        name, attributes = step.operator.name, step.attributes
        if name == "DequantizeLinear":
            return self._dequantized(weight, step)
        if name == "Transpose":
            swaps = {(1, 0): True, (0, 1): False}[attributes.get("perm", (1, 0))]
            return weight._replace(transposed=weight.transposed != swaps)
        if name == "Cast" and attributes["to"] not in (1, 10, BFLOAT16)[: 1 if self._is_real(weight) else 3]:
            raise TypeError("the cast changes its values")
        return weight._replace(widened=weight.widened or name == "Cast")

    def _is_real(self, weight: _Weight) -> bool:
        return weight.widened or self._known[weight.root].dtype.kind == "f"

    def _dequantized(self, weight: _Weight, step: Step) -> _Weight:
        _, scale, zero, *_ = (*step.inputs, 0)
        scales = self._known[scale]
        if (
            self._is_real(weight)
            or scales.dtype not in (FLOAT16, FLOAT32)
            or step.attributes.get("output_dtype") == 11
        ):
            raise TypeError("it is not a weight of at most 32 bits")
        weight = weight._replace(widened=True, scale=scale, zero=zero)
        if scales.host.size == 1:
            return weight
        axis, block = range(2)[step.attributes.get("axis", 1)], step.attributes.get("block_size", 0)
        if block and weight.transposed:
            raise ValueError("its scales are not laid out as the constant is")
        return weight._replace(axis=axis ^ weight.transposed, block=block)

    def _real(self, step: Step, at: int, weight: _Weight, along: int) -> Step | None:
        """The step reads the weight along that axis, which is best stored as the packed rows run."""
        if not self._is_real(weight):
            return None
        source = self._known[weight.root]
        along ^= weight.transposed
        if weight.axis is not None:
            wanted, along = along, weight.axis if weight.block else 1 - weight.axis
            if at == 0 and along != wanted:
                return None if weight.transposed else self._plain_lookup(step, weight)
        key = (weight.root, *weight[3:], along)
        if key not in self.packed:
            if not (weight.widened or source.code == BFLOAT16):
                return None
            self._keep(
                key, self._floats(source, along) if source.dtype.kind == "f" else self._codes(weight, along)
            )
        form, parts = self.packed[key]
        return self._given(step, at, form._replace(transposed=along == weight.transposed), parts)

    def _plain_lookup(self, step: Step, weight: _Weight) -> Step:
        inputs = (weight.root, step.inputs[1], weight.scale, weight.zero)
        return _as(step, OWN_DOMAIN, "DequantizeRows", inputs, axis=weight.axis, block_size=weight.block)

    def _integer(self, step: Step, at: int, zero_at: int) -> Step | None:
        weight, zero = self._weights[step.inputs[at]], (*step.inputs, *[0] * 6)[zero_at]
        if self._is_real(weight):
            return None
        source, along = self._known[weight.root], int(weight.transposed)
        varies = zero and self._known[zero].host.size > 1
        weight = weight._replace(zero=zero, axis=1 - along if varies else None)
        if (key := (weight.root, "integers", zero, along)) not in self.packed:
            zeros = np.reshape(self._known[zero].host if zero else 0, (-1, 1)).astype(np.int16)
            largest = int(abs((source.host if along else source.host.T) - zeros).sum(1, np.int64).max())
            if (bits := 24 - largest.bit_length()) < 1:
                return None
            self._keep(key, self._codes(weight, along), source.dtype, 8 if 8 <= bits < 16 else min(bits, 16))
        return self._given(step, at, *self.packed[key])

    def _n_bits(self, step: Step, codes: int, scales: int, zeros: int, groups: int, bias: int) -> Step | None:
        depth, rows, block = (step.attributes[name] for name in ("K", "N", "block_size"))
        if groups and not np.array_equal(self._known[groups].host[:depth], np.arange(depth) // block):
            return None
        form, parts = self._in_blocks(
            codes, scales, zeros, (rows, depth), step.attributes.get("bits", 4), block
        )
        return self._given(_as(step, OWN_DOMAIN, "Linear", (step.inputs[0], 0, bias)), 1, form, parts)

    def _block_lookup(self, step: Step, codes: int, indices: int, scales: int, zeros: int) -> Step | None:
        source, attributes = self._known[self._weights[codes].root], step.attributes
        if attributes.get("gather_axis", 0) not in (0, -2) or attributes.get("quantize_axis", 1) not in (
            1,
            -1,
        ):
            return None
        lookup, block = _as(step, "", "Gather", (codes, indices)), attributes.get("block_size", 128)
        if source.code in NARROW_BITS:
            weight = self._dequantized(
                self._weights[codes],
                step._replace(inputs=(codes, scales, zeros), attributes={"block_size": block}),
            )
            return self._real(lookup, 0, weight, 1)
        bits = attributes.get("bits", 4)
        form, parts = self._in_blocks(
            codes, scales, zeros, (source.shape[0], source.shape[1] * 8 // bits), bits, block
        )
        return self._given(lookup, 0, form._replace(transposed=False), parts)

    def _in_blocks(
        self, codes: int, scales: int, zeros: int, shape: tuple[int, int], bits: int, block: int
    ) -> tuple[Form, tuple[int, ...]]:
        """From onnxruntime's own layout: rows of bytes, with zero points that are packed too, or floats."""
        from ..nn._packed import PackedWeight

        (rows, columns), blocks = shape, -(-shape[1] // block)
        if (key := (codes, scales, zeros, shape, bits, block)) not in self.packed:
            centres = self._known[zeros].host.reshape(rows, -1) if zeros else None
            if centres is not None and centres.dtype.kind != "f":
                if centres.dtype != np.uint8 or centres.shape[1] != -(-blocks * bits // 8):
                    raise ValueError("the zero points do not suit the blocks")
                fields = centres[..., None] >> np.arange(0, 8, bits, dtype=np.uint8) & (2**bits - 1)
                centres = fields.reshape(rows, -1)[:, :blocks]
            data, factors = (self._known[value].host.reshape(rows, -1) for value in (codes, scales))
            if data.shape[1] * 8 not in (columns * bits, blocks * block * bits) or factors.dtype.kind != "f":
                raise ValueError("the codes do not suit the blocks")
            self._keep(
                key,
                PackedWeight.from_codes(data, factors, centres, bits=bits, block_size=block, columns=columns),
            )
        return self.packed[key]

    def _floats(self, source: Constant, along: int) -> Any:
        from ..nn._packed import PackedWeight

        rows = source.host if along else source.host.T
        format = "bfloat16" if source.code == BFLOAT16 else {FLOAT16: "float16"}[source.dtype]
        return PackedWeight(rows.shape, rows, format)

    def _codes(self, weight: _Weight, along: int) -> Any:
        from ..nn._packed import PackedWeight
        from ..nn._quantising import squeezed

        source = self._known[weight.root]
        codes, bits = source.host if along else source.host.T, NARROW_BITS.get(source.code, 8)
        if codes.dtype not in (np.int8, np.uint8) or (
            weight.zero and self._known[weight.zero].dtype != codes.dtype
        ):
            raise TypeError("only codes of at most 8 bits are packed")
        middle, block = np.uint8(2 ** (bits - 1)), weight.block or codes.shape[1]
        shape = (len(codes), -(-codes.shape[1] // block))

        def for_each_block(value: int, default: Any) -> np.ndarray:
            given = self._known[value].host if value else np.asarray(default)
            if given.size == 1:
                return np.broadcast_to(given.reshape(()), shape)
            if (
                given.shape != (shape[:: 1 if along else -1] if weight.block else shape[:1])
                or weight.axis is None
            ):
                raise ValueError("a scale or zero point does not suit the weight")
            return (given if along else given.T) if weight.block else given[:, None]

        def unsigned(values: np.ndarray) -> np.ndarray:
            return values.view(np.uint8) + middle if values.dtype == np.int8 else values

        zeros = unsigned(for_each_block(weight.zero, codes.dtype.type(0)))
        return PackedWeight.from_codes(
            squeezed(unsigned(codes), bits),
            for_each_block(weight.scale, 1.0),
            None if (zeros == middle).all() else zeros,
            bits=bits,
            block_size=block,
            columns=codes.shape[1],
        )

    def _keep(self, key: Any, weight: Any, *form: Any) -> None:
        parts = {next(self._numbers): Constant.uploaded(part) for part in weight._parts}
        self._constants.update(parts)
        self.packed[key] = Form(weight._packing, True, *form), (*parts, 0, 0)[:_PARTS]

    def _given(self, step: Step, at: int, form: Form, parts: tuple[int, ...]) -> Step:
        operator = step.operator
        return step._replace(
            operator=_taking_parts(operator.domain, operator.name, operator.since, at),
            inputs=(*parts, *step.inputs[:at], 0, *step.inputs[at + 1 :]),
            attributes=step.attributes | {"form": form},
        )
