"""Matrix products and contractions. As in PyTorch, the factors must have one type."""

import string
from collections.abc import Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.views import broadcast_value
from .._core.arithmetic import matmul
from .._core.operator import promoted
from .arguments import Operand, as_dim, same_type
from .arithmetic import scaled
from .defining import define, offered

define("matmul", lambda input, other: matmul(input, other), grad_name="mm")


def _product(op: str, a: Array, b: Array, ranks: tuple[int, int]) -> Array:
    if (a.ndim, b.ndim) != ranks or (a.ndim == 3 and len(a) != len(b)):
        raise RuntimeError(
            f"{op}: expects tensors of {ranks[0]} and {ranks[1]} dimensions, not {a.shape} and {b.shape}"
        )
    return pw.matmul(a, same_type(op, a, b))


define("mm", lambda input, mat2: _product("mm", input, mat2, (2, 2)))
define("bmm", lambda input, mat2: _product("bmm", input, mat2, (3, 3)))
define("mv", lambda input, vec: _product("mv", input, vec, (2, 1)))
define("dot", lambda input, tensor: _product("dot", input, tensor, (1, 1)))
define("vdot", lambda input, other: _product("vdot", pw.conj(input), other, (1, 1)))


@offered()
def outer(input: Array, vec2: Array) -> Array:
    if (input.ndim, vec2.ndim) != (1, 1):
        raise RuntimeError(f"outer: expects vectors, not the shapes {input.shape} and {vec2.shape}")
    return pw.outer(*promoted(input, vec2))


define("ger", outer)


def _added(op: str, x: Array, product: Array, beta: Operand, alpha: Operand) -> Array:
    if op != "addr" and product.dtype.kind in "iu":
        beta, alpha = int(beta), int(alpha)
    x, product = broadcast_value(op, same_type(op, product, x), product.shape), scaled(op, product, alpha)
    return product if not isinstance(beta, Array) and beta == 0 else scaled(op, x, beta) + product


@offered(inplace=True)
def addmm(input: Array, mat1: Array, mat2: Array, *, beta: Operand = 1, alpha: Operand = 1) -> Array:
    return _added("addmm", input, _product("addmm", mat1, mat2, (2, 2)), beta, alpha)


@offered(inplace=True)
def addmv(input: Array, mat: Array, vec: Array, *, beta: Operand = 1, alpha: Operand = 1) -> Array:
    return _added("addmv", input, _product("addmv", mat, vec, (2, 1)), beta, alpha)


@offered(inplace=True)
def addr(input: Array, vec1: Array, vec2: Array, *, beta: Operand = 1, alpha: Operand = 1) -> Array:
    x, a, b = promoted(input, vec1, vec2)
    return _added("addr", x, outer(a, b), beta, alpha)


@offered(inplace=True)
def baddbmm(input: Array, batch1: Array, batch2: Array, *, beta: Operand = 1, alpha: Operand = 1) -> Array:
    return _added("baddbmm", input, _product("baddbmm", batch1, batch2, (3, 3)), beta, alpha)


@offered(inplace=True)
def addbmm(input: Array, batch1: Array, batch2: Array, *, beta: Operand = 1, alpha: Operand = 1) -> Array:
    return _added(
        "addbmm", input, _product("addbmm", batch1, batch2, (3, 3)).sum(0, batch1.dtype), beta, alpha
    )


@offered()
def inner(input: Array, other: Array) -> Array:
    return pw.inner(*promoted(input, other))


@offered()
def kron(input: Array, other: Array) -> Array:
    return pw.kron(*promoted(input, other))


@offered()
def cross(input: Array, other: Array, dim: int | None = None) -> Array:
    if dim is None and 3 not in input.shape:
        raise RuntimeError(f"cross: the shape {input.shape} has no dimension of size 3")
    if input.ndim != other.ndim:
        raise RuntimeError(
            f"cross: the shapes {input.shape} and {other.shape} differ in their number of dimensions"
        )
    axis = input.shape.index(3) if dim is None else as_dim("cross", dim, input)
    return pw.linalg.cross(input, same_type("cross", input, other), axis=axis - input.ndim)


@offered(method=False)
def tensordot(a: Array, b: Array, dims: Any = 2) -> Array:
    dims = dims.tolist() if isinstance(dims, Array) else dims
    if not isinstance(dims, Sequence):
        return pw.tensordot(a, same_type("tensordot", a, b), dims)
    # A dimension of size 1 is broadcast against its partner.
    for first, second in zip(*dims, strict=True):
        if a.shape[first] == 1:
            a = core.repeat(a, first % a.ndim, b.shape[second])
        elif b.shape[second] == 1:
            b = core.repeat(b, second % b.ndim, a.shape[first])
    return pw.tensordot(a, same_type("tensordot", a, b), dims)


def _term(labels: Sequence[Any]) -> str:
    letters = string.ascii_uppercase + string.ascii_lowercase
    return "".join("..." if label is Ellipsis else letters[label] for label in labels)


@offered(method=False)
def einsum(equation: Any, *operands: Any) -> Array:
    if not isinstance(equation, str):  # each tensor is followed by a list of its labels
        given = (equation, *operands)
        equation = ",".join(map(_term, given[1::2])) + (f"->{_term(given[-1])}" if len(given) % 2 else "")
        operands = given[:-1:2]
    elif len(operands) == 1 and not isinstance(operands[0], Array):
        operands = tuple(operands[0])
    factors, (left, arrow, right) = promoted(*operands), equation.partition("->")
    if arrow and "..." in left and "..." not in right:  # PyTorch sums over them, where NumPy refuses
        result = pw.einsum(f"{left}->...{right}", *factors)
        return result.sum(tuple(range(result.ndim - len(right.replace(" ", "")))), result.dtype)
    return pw.einsum(equation, *factors)


@offered(method=False)
def chain_matmul(*matrices: Array) -> Array:
    return pw.linalg.multi_dot(matrices) if len(matrices) > 1 else matrices[0]
