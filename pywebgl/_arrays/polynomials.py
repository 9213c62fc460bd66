"""Polynomials as vectors of coefficients, the highest power first."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import core
from .array import Array
from .calculus import convolve
from .convert import ArrayLike, as_array, as_arrays, converted, first_array, promoted
from .creation import eye
from .editing import trim_zeros
from .elementwise import array_equal, sqrt
from .indexing import read_size
from .inspection import ndim
from .manipulation import append, pad
from .operands import inexact, vector
from .patterns import vander
from .reductions import accumulated
from .sorting import sort

__all__ = [
    "poly",
    "poly1d",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]


def _terms(op: str, *polynomials: Any) -> list[Array]:
    given = [p.coeffs if isinstance(p, poly1d) else p for p in polynomials]
    return [vector(op, p) for p in as_arrays(op, *given)]


def _like(result: Array, *given: Any) -> Any:
    return poly1d(result) if any(isinstance(p, poly1d) for p in given) else result


def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """The polynomial's value at `x`, by Horner's rule."""
    terms = p.coeffs if isinstance(p, poly1d) else p
    terms, at = promoted("polyval", terms, x.coeffs if isinstance(x, poly1d) else x)
    x, zero = (poly1d(at), poly1d(at[:0])) if isinstance(x, poly1d) else (at, core.filled(0, at))
    return functools.reduce(lambda y, term: y * x + term, terms, zero)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    a, b = _terms("polyadd", a1, a2)
    size = max(a.size, b.size)
    return _like(pad(a, (size - a.size, 0)) + pad(b, (size - b.size, 0)), a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The difference of two polynomials."""
    a, b = promoted("polysub", *_terms("polysub", a1, a2))
    return _like(polyadd(a, -b), a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials.

    Differs: leading zeros are kept, so that nothing is read back.
    """
    a, b = _terms("polymul", a1, a2)
    return _like(convolve(a, b), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient and the remainder. The remainder's size is read from the GPU."""
    rest, divisor = (inexact("polydiv", p).copy() for p in promoted("polydiv", *_terms("polydiv", u, v)))
    steps = max(rest.size - divisor.size + 1, 0)
    quotient = core.filled(0, rest, (max(steps, 1),))
    for at in range(steps):
        quotient[at] = rest[at] / divisor[0]
        rest[at : at + divisor.size] -= quotient[at] * divisor
    rest = rest[steps:] if steps < rest.size else core.filled(0, rest, (1,))
    return _like(quotient, u, v), _like(_trimmed("polydiv", rest, 1e-8), u, v)


def _trimmed(op: str, terms: Array, tolerance: float = 0) -> Array:
    """Without leading zeros, but with at least one term."""
    matters = ~(abs(terms) <= tolerance) | (core.iota(terms.shape, 0, terms) == terms.size - 1)
    return terms[read_size(op, matters.argmax()) :]


def _order(op: str, m: int) -> range:
    if m < 0:
        raise ValueError(f"{op}: the order {m} is negative")
    return range(m)


def _countdown(terms: Array) -> Array:
    return core.cast(terms.size - core.iota(terms.shape, 0, terms), terms.dtype)


def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The `m`th derivative."""
    terms = accumulated("polyder", _terms("polyder", p)[0], None)
    for _ in _order("polyder", m):
        terms = terms[:-1] * _countdown(terms[:-1])
    return _like(terms, p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Any:
    """The `m`th antiderivative, with the constants of integration `k`."""
    terms = inexact("polyint", *_terms("polyint", p))
    constants = vector("polyint", converted("polyint", 0 if k is None else k, terms.dtype, terms))
    if constants.size != 1 and constants.size < m:
        raise ValueError(f"polyint: k is one constant, or one for each of {m} integrations")
    for at in _order("polyint", m):
        terms = append(terms / _countdown(terms), constants[at % constants.size])
    return _like(terms, p)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of degree `deg` nearest to the points by least squares, with residuals weighted by `w`.

    The fit and its result are float64, because powers of `x` are nearly dependent.
    """
    like = first_array((x, y, w))
    wide = (
        np.complex128 if any(as_array("polyfit", v, like).dtype.kind == "c" for v in (x, y)) else np.float64
    )
    x, y = (converted("polyfit", v, wide, like) for v in (x, y))
    if x.ndim != 1 or x.size == 0 or y.ndim not in (1, 2) or len(y) != x.size:
        raise TypeError(f"polyfit: x is a vector and y has as many rows, unlike {x.shape} and {y.shape}")
    powers, linalg = vander(x, len(_order("polyfit", int(deg))) + 1), x.__array_namespace__().linalg
    if w is not None:
        weights = vector("polyfit", converted("polyfit", w, np.float64, x))
        powers, y = powers * weights[:, None], (y.T * weights).T
    rcond = x.size * float(np.finfo(np.float64).eps) if rcond is None else rcond
    scale = sqrt((abs(powers) ** 2).sum(0))
    powers = powers / scale
    solution, residuals, rank, singular = linalg.lstsq(powers, y, rcond)
    terms = (solution.T / scale).T
    if full or not cov:
        return (terms, residuals, rank, singular, rcond) if full else terms
    spread, factor = linalg.inv(powers.T @ powers) / (scale[:, None] * scale), 1
    if cov != "unscaled":
        if x.size <= len(terms):
            raise ValueError("polyfit: a covariance needs more points than coefficients")
        factor = (abs(powers @ solution - y) ** 2).sum(0) / (x.size - len(terms))
    return terms, (spread if y.ndim == 1 else spread[..., None]) * factor


def roots(p: ArrayLike) -> Array:
    """The polynomial's roots, as the eigenvalues of its companion matrix.

    Their number is read from the GPU.
    """
    terms = trim_zeros(inexact("roots", *_terms("roots", p)), "f")
    inner = trim_zeros(terms, "b")
    found = inner[:0]
    if inner.size > 1:
        companion = eye(inner.size - 1, k=-1, dtype=inner.dtype, device=inner.device)
        companion[0] = -inner[1:] / inner[0]
        found = inner.__array_namespace__().linalg.eigvals(companion)
        if inner.dtype.kind == "f" and not found.imag.any():
            found = found.real
    return pad(found, (0, terms.size - inner.size))


def poly(seq_of_zeros: ArrayLike) -> Array:
    """The polynomial with these roots, or a square matrix's characteristic polynomial."""
    zeros = inexact("poly", seq_of_zeros)
    zeros = zeros.__array_namespace__().linalg.eigvals(zeros) if zeros.ndim == 2 else vector("poly", zeros)
    terms = core.filled(1, zeros, (1,))
    for zero in zeros:
        terms = pad(terms, (0, 1)) - pad(terms, (1, 0)) * zero
    if zeros.dtype.kind == "c" and (sort(zeros) == sort(zeros.conj())).all():
        return terms.real.copy()
    return terms


class poly1d:
    """A polynomial to call and to calculate with, from its coefficients or with `r` its roots.

    Making one reads its degree from the GPU.
    """

    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str = "x") -> None:
        (terms,) = _terms("poly1d", poly(c_or_r) if r else c_or_r)
        self.coeffs = _trimmed("poly1d", terms) if terms.size else core.filled(0, terms, (1,))
        self.variable = variable

    @property
    def order(self) -> int:
        """The degree."""
        return self.coeffs.size - 1

    @property
    def roots(self) -> Array:
        """The roots."""
        return roots(self)

    @property
    def c(self) -> Array:
        """The coefficients."""
        return self.coeffs

    coef, coefficients, r = c, c, roots

    def deriv(self, m: int = 1) -> "poly1d":
        """The `m`th derivative."""
        return poly1d(polyder(self, m))

    def integ(self, m: int = 1, k: ArrayLike = 0) -> "poly1d":
        """The `m`th antiderivative."""
        return poly1d(polyint(self, m, k))

    def __call__(self, val: ArrayLike) -> Any:
        return polyval(self, val)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.coeffs, dtype)

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        return (
            self.coeffs[self.order - power] if 0 <= power <= self.order else core.filled(0, self.coeffs, ())
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, poly1d) and array_equal(self.coeffs, other.coeffs)

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __rsub__(self, other: ArrayLike) -> Any:
        return polysub(other, self)

    def __truediv__(self, other: ArrayLike) -> Any:
        return (
            polydiv(self, other) if isinstance(other, poly1d) or ndim(other) else poly1d(self.coeffs / other)
        )

    def __pow__(self, power: int) -> Any:
        return functools.reduce(
            polymul, [self for _ in _order("poly1d", power)], poly1d(as_array("poly1d", [1], self.coeffs))
        )

    __add__ = __radd__ = polyadd
    __mul__ = __rmul__ = polymul
    __sub__ = polysub

    def __repr__(self) -> str:
        return repr(np.poly1d(self.coeffs.numpy()))

    def __str__(self) -> str:
        return str(np.poly1d(self.coeffs.numpy(), variable=self.variable))
