"""Einstein summation, as a series of matrix products."""

import itertools
import math
import re
from collections import Counter
from typing import Any, NamedTuple

from .._ir.dtypes import FLOAT16, FLOAT32
from . import core
from .array import Array
from .convert import ArrayLike, promoted
from .indexing import diagonal
from .products import matmul
from .reductions import sum
from .shapes import MAX_RANK, as_shape

__all__ = ["einsum"]

_TERM = re.compile(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*")

_ELLIPSIS_LABELS = "".join(map(str, range(MAX_RANK)))  # digits, which no user's label can be


class _Term(NamedTuple):
    labels: str
    array: Array


def _expanded(term: str, count: int) -> str:
    return term.replace("...", _ELLIPSIS_LABELS[MAX_RANK - count :])


def _parse(subscripts: str, arrays: list[Array]) -> tuple[list[str], str]:
    """One label for each axis of each operand, and of the result."""
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if not all(map(_TERM.fullmatch, [*terms, right])) or len(terms) != len(arrays):
        raise ValueError(f"einsum: {subscripts!r} does not describe {len(arrays)} arrays")
    hidden = [x.ndim - len(term.replace("...", "")) for term, x in zip(terms, arrays, strict=True)]
    for term, x, count in zip(terms, arrays, hidden, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ValueError(f"einsum: {term!r} does not name the axes of {x.shape}")
    uses = Counter(filter(str.isalpha, left))
    if not arrow:
        right = "..." + "".join(sorted(label for label in uses if uses[label] == 1))
    named = right.replace("...", "")
    if len(set(named)) < len(named) or not set(named) <= set(uses) or (max(hidden) and "..." not in right):
        raise ValueError(f"einsum: the result of {subscripts!r} repeats, invents or leaves out an axis")
    return list(map(_expanded, terms, hidden)), _expanded(right, max(hidden))


def _without_repeats(labels: str, x: Array) -> _Term:
    for label in dict.fromkeys(labels):
        while (first := labels.index(label)) != (last := labels.rindex(label)):
            if x.shape[first] != x.shape[last]:
                raise ValueError(
                    f"einsum: {label!r} names axes of sizes {x.shape[first]} and {x.shape[last]}"
                )
            x = diagonal(x, 0, first, last)
            labels = labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    return _Term(labels, x)


def _sizes(terms: list[_Term]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for labels, x in terms:
        for label, size in zip(labels, x.shape, strict=True):
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                name = repr(label) if label.isalpha() else "'...'"
                raise ValueError(f"einsum: {name} names axes of sizes {sizes[label]} and {size}")
    return sizes


def _keeping(term: _Term, wanted: set[str]) -> _Term:
    """`term` summed over its other labels."""
    axes = [axis for axis, label in enumerate(term.labels) if label not in wanted]
    kept = "".join([label for label in term.labels if label in wanted])
    return _Term(kept, sum(term.array, axes, term.array.dtype)) if axes else term


def _arranged(term: _Term, groups: list[str], sizes: dict[str, int]) -> Array:
    """`term`'s array with one axis for each group of labels."""
    order = tuple([term.labels.index(label) for label in "".join(groups) if label in term.labels])
    shape = [math.prod([sizes[label] for label in group if label in term.labels]) for group in groups]
    moved = term.array if list(order) == sorted(order) else core.transpose(term.array, order)
    return core.reshape(moved, tuple(shape))


def _product(a: _Term, b: _Term, wanted: set[str], sizes: dict[str, int]) -> _Term:
    a, b = _keeping(a, wanted | set(b.labels)), _keeping(b, wanted | set(a.labels))
    batch = "".join([label for label in a.labels if label in b.labels and label in wanted])
    summed = "".join([label for label in a.labels if label not in wanted])
    rows = "".join([label for label in a.labels if label not in b.labels])
    columns = "".join([label for label in b.labels if label not in a.labels])
    labels = batch + rows + columns
    shape = as_shape("einsum", [sizes[label] for label in labels])
    if not summed:
        return _Term(labels, _arranged(a, [*labels], sizes) * _arranged(b, [*labels], sizes))
    product = matmul(
        _arranged(a, [*batch, rows, summed], sizes), _arranged(b, [*batch, summed, columns], sizes)
    )
    return _Term(labels, core.reshape(product, shape))


def _cheapest_pair(terms: list[_Term], output: str, sizes: dict[str, int]) -> tuple[int, int, set[str]]:
    """The two terms whose product is smallest, and the labels that are still needed after it."""
    choices = []
    for first, second in itertools.combinations(range(len(terms)), 2):
        wanted = set(output).union(
            *[term.labels for at, term in enumerate(terms) if at not in (first, second)]
        )
        kept = wanted.intersection(terms[first].labels + terms[second].labels)
        choices.append((math.prod([sizes[label] for label in kept]), first, second, wanted))
    return min(choices)[1:]


def einsum(subscripts: str, /, *operands: ArrayLike, optimize: Any = True) -> Array:
    """Sums of products over labelled axes, such as "bij,bjk->bik".

    Differs: the labels are a string, the order is always optimised, and the result is never a view.
    """
    if not isinstance(subscripts, str) or not operands:
        raise TypeError("einsum: needs a string of labels, then one or more arrays")
    arrays = promoted("einsum", *operands)
    dtype = arrays[0].dtype
    inputs, output = _parse(subscripts, arrays)
    terms = [
        _without_repeats(labels, core.cast(x, FLOAT32 if dtype == FLOAT16 else dtype))
        for labels, x in zip(inputs, arrays, strict=True)
    ]
    sizes = _sizes(terms)
    for at, (labels, x) in enumerate(terms):  # an axis that broadcasts is as good as absent
        own = "".join([label for label, size in zip(labels, x.shape, strict=True) if size == sizes[label]])
        terms[at] = _Term(own, core.reshape(x, tuple([sizes[label] for label in own])))
    while len(terms) > 1:
        first, second, wanted = _cheapest_pair(terms, output, sizes)
        terms[first] = _product(terms[first], terms[second], wanted, sizes)
        del terms[second]
    return core.cast(_arranged(_keeping(terms[0], set(output)), [*output], sizes), dtype)
