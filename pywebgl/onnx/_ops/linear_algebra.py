"""Matrix products and determinants."""

import math
import re
import string

import pywebgl as pw

from ..._arrays import Array, core
from .common import in_float32, in_range, ravel, steps, zeros
from .registry import operator


@operator("MatMul")
def matmul(a: Array, b: Array) -> Array:
    return a @ b


@operator("Gemm", 7)
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Array:
    if a.ndim != 2 or b.ndim != 2:
        raise ValueError(f"the shapes {a.shape} and {b.shape} are not those of matrices")
    y = _scaled((a.mT if transA else a) @ (b.mT if transB else b), alpha)
    if c is not None and beta:
        y = y + pw.broadcast_to(_scaled(c, beta), y.shape)
    return pw.astype(y, a.dtype)


def _scaled(x: Array, factor: float) -> Array:
    if factor == 1:
        return x
    return x * (int(factor) if x.dtype.kind != "f" and factor % 1 == 0 else factor)  # integers stay exact


@operator("GroupedMatMul", 29)
@in_float32
def grouped_matmul(
    x: Array, weights: Array, groups: Array, bias: Array | None = None, *, transB: int = 0
) -> Array:
    weights = weights.mT if transB else weights
    if x.ndim != 2 or weights.ndim != 3 or x.shape[1] != weights.shape[1] or groups.shape[:-1] != x.shape[:1]:
        raise ValueError(f"the shapes {x.shape}, {weights.shape} and {groups.shape} do not match")
    groups = in_range("GroupedMatMul", groups, weights.shape[0], from_end=False)
    # The chosen matrices are gathered inside the sum, so they are never stored.
    y = pw.sum(x[:, None, :, None] * pw.take(weights, groups, axis=0), axis=2)
    return y if bias is None else y + pw.take(bias, groups, axis=0)


@operator("Einsum", 12)
@in_float32
def einsum(first: Array, *rest: Array, equation: str) -> Array:
    operands = (first, *rest)
    terms, wanted = _parse_equation(equation, [x.ndim for x in operands])
    y, labels = _diagonal(first, terms[0])
    for done, (x, term) in enumerate(zip(rest, terms[1:], strict=True), 2):
        y, labels = _contract(y, labels, *_diagonal(x, term), keep=wanted + "".join(terms[done:]))
    y, labels = _summed(y, labels, wanted)
    return _arranged(y, labels, wanted)


def _parse_equation(equation: str, ranks: list[int]) -> tuple[list[str], str]:
    """The labels of each operand's axes and of the result's. Digits stand for an ellipsis's axes."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(ranks) or not all(
        re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", t) for t in (*terms, output)
    ):
        raise ValueError(f"{equation!r} is not an equation for {len(ranks)} operands")
    spare = [
        max(rank - len(term) + 3, 0) if "..." in term else 0 for term, rank in zip(terms, ranks, strict=True)
    ]
    batch = string.digits[: max(spare)]
    terms = [term.replace("...", batch[len(batch) - n :]) for term, n in zip(terms, spare, strict=True)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    output = output.replace("...", batch)
    if list(map(len, terms)) != ranks or len(set(output) & set("".join(terms))) != len(output):
        raise ValueError(f"{equation!r} does not suit operands of ranks {ranks}")
    return terms, output


def _diagonal(x: Array, term: str) -> tuple[Array, str]:
    """`x` with one axis for each distinct label."""
    sizes = dict(zip(term, x.shape, strict=True))
    if tuple(sizes[label] for label in term) != x.shape:
        raise ValueError(f"the labels {term!r} give one name to different sizes in {x.shape}")
    labels, shape = "".join(sizes), tuple(sizes.values())
    if labels != term:
        positions = ravel([core.iota(shape, labels.index(label), x) for label in term], x.shape)
        x = core.gather(x, positions) if x.size else zeros(shape, x)
    return x, labels


def _summed(x: Array, labels: str, keep: str) -> tuple[Array, str]:
    axes = tuple(axis for axis, label in enumerate(labels) if label not in keep)
    return pw.sum(x, axis=axes, dtype=x.dtype), "".join(label for label in labels if label in keep)


def _arranged(x: Array, labels: str, order: str) -> Array:
    return pw.permute_dims(x, tuple(labels.index(label) for label in order))


def _contract(a: Array, left: str, b: Array, right: str, keep: str) -> tuple[Array, str]:
    """The product of two operands as one batched matmul, summed over every label that is not kept."""
    a, left = _summed(a, left, keep + right)
    b, right = _summed(b, right, keep + left)
    batch = "".join(c for c in left if c in right and c in keep)
    inner = "".join(c for c in left if c in right and c not in keep)
    rows, columns = "".join(c for c in left if c not in right), "".join(c for c in right if c not in left)
    sizes = dict(zip(left, a.shape, strict=True))
    sizes |= {c: size for c, size in zip(right, b.shape, strict=True) if sizes.get(c, 1) == 1}

    def matrices(x: Array, labels: str, *groups: str) -> Array:
        x = _arranged(pw.broadcast_to(x, tuple(sizes[c] for c in labels)), labels, "".join(groups))
        return pw.reshape(x, tuple(math.prod(sizes[c] for c in group) for group in groups))

    y = matrices(a, left, batch, rows, inner) @ matrices(b, right, batch, inner, columns)
    return pw.reshape(y, tuple(sizes[c] for c in batch + rows + columns)), batch + rows + columns


@operator("Det", 11)
@in_float32
def determinant(x: Array) -> Array:
    """Gaussian elimination with partial pivoting. Each step leaves a matrix one smaller."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise ValueError(f"the shape {x.shape} is not that of square matrices")
    product = core.constant(1.0, (*x.shape[:-2], 1, 1), x.dtype, x)
    for side in range(x.shape[-1], 0, -1):
        row, best = steps(side, -2, x), pw.argmax(abs(x[..., :1]), axis=-2, keepdims=True)
        swapped = pw.where(row == 0, best, pw.where(row == best, 0, row))
        x = pw.take_along_axis(x, pw.broadcast_to(swapped, x.shape), axis=-2)
        pivot = x[..., :1, :1]
        product = product * pw.where(best == 0, pivot, -pivot)
        x = x[..., 1:, 1:] - pw.where(pivot == 0, 0, x[..., 1:, :1] / pivot) * x[..., :1, 1:]
    return product[..., 0, 0]
