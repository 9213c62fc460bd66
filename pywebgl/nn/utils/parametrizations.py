"""Weight normalisation and spectral normalisation."""

import math
from typing import Any, TypeVar

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.placement import assign
from ..._arrays.shapes import as_axis
from .. import init
from .._module import Module
from ..functional._normalization import normalize
from ..functional._statistics import p_norm
from .parametrize import register_parametrization

__all__ = ["spectral_norm", "weight_norm"]

M = TypeVar("M", bound=Module)


def lengths(v: Array, dim: int | None) -> Array:
    """The norm of each slice along `dim`. As in PyTorch, -1 stands for None, the whole array."""
    kept = None if dim is None or dim == -1 else as_axis("weight_norm", dim, v.ndim)
    norms = core.cast(p_norm(v, 2, tuple([axis for axis in range(v.ndim) if axis != kept])), v.dtype)
    return core.reshape(norms, ()) if kept is None else norms


def with_lengths(g: Array, v: Array, dim: int | None) -> Array:
    return v * (g / lengths(v, dim))


class _WeightNorm(Module):
    def __init__(self, dim: int | None) -> None:
        self.dim = dim

    def forward(self, weight_g: Array, weight_v: Array) -> Array:
        return self._on_arrays(with_lengths, weight_g, weight_v, self.dim)

    def right_inverse(self, weight: Array) -> tuple[Array, Array]:
        return self._on_arrays(lengths, weight, self.dim), weight


def weight_norm(module: M, name: str = "weight", dim: int | None = 0) -> M:
    """Learn the length and the direction of each slice along `dim` apart."""
    return register_parametrization(module, name, module._own(_WeightNorm)(dim), unsafe=True)


def as_matrix(weight: Array, dim: int) -> Array:
    moved = pw.moveaxis(weight, dim, 0)
    return core.reshape(moved, (len(moved), math.prod(moved.shape[1:])))


def random_directions(weight: Array, dim: int, eps: float) -> list[Array]:
    sizes = as_matrix(weight, dim).shape
    return [normalize(init.normal_(core.filled(0, weight, (size,))), dim=0, eps=eps) for size in sizes]


def iterate(matrix: Array, u: Array, v: Array, rounds: int, eps: float) -> None:
    """Move `u` and `v` towards the first singular vectors, by the power method."""
    matrix = pw.stop_gradient(matrix)
    for _ in range(rounds):
        assign(u, normalize(matrix @ v, dim=0, eps=eps))
        assign(v, normalize(u @ matrix, dim=0, eps=eps))


def by_singular_value(weight: Array, u: Array, v: Array, dim: int) -> Array:
    return weight / pw.sum(u * (as_matrix(weight, dim) @ v))


def output_axis(module: Module, dim: int | None) -> int:
    return int(getattr(module, "transposed", False) is True) if dim is None else dim


class _SpectralNorm(Module):
    def __init__(self, weight: Any, n_power_iterations: int, dim: int, eps: float) -> None:
        if n_power_iterations < 1:
            raise ValueError(f"spectral_norm: n_power_iterations must be positive, not {n_power_iterations}")
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.ndim > 1:
            for name, vector in zip(
                ("_u", "_v"), self._on_values(random_directions, weight, dim, eps), strict=True
            ):
                self.register_buffer(name, vector)
            self._iterate(weight, 15)

    def _iterate(self, weight: Array, rounds: int) -> None:
        self._on_values(
            iterate, self._on_values(as_matrix, weight, self.dim), self._u, self._v, rounds, self.eps
        )

    def forward(self, weight: Array) -> Array:
        if weight.ndim == 1:
            return self._on_arrays(normalize, weight, dim=0, eps=self.eps)
        if self.training:
            self._iterate(weight, self.n_power_iterations)
        return self._on_arrays(by_singular_value, weight, self._u, self._v, self.dim)

    def right_inverse(self, value: Array) -> Array:
        return value


def spectral_norm(
    module: M, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> M:
    """Divide by the largest singular value. Each use in training refines the estimate of it."""
    norm = module._own(_SpectralNorm)(
        getattr(module, name), n_power_iterations, output_axis(module, dim), eps
    )
    return register_parametrization(module, name, norm)
