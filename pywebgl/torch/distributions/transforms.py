"""Invertible functions, with the logarithm of the factor by which they stretch a volume."""

import math
from collections.abc import Sequence
from typing import Any

from ... import torch
from . import constraints
from .utils import softplus, sum_rightmost

__all__ = [
    "AffineTransform",
    "ComposeTransform",
    "ExpTransform",
    "IndependentTransform",
    "PowerTransform",
    "SigmoidTransform",
    "SoftplusTransform",
    "TanhTransform",
    "Transform",
    "identity_transform",
]


class Transform:
    """A subclass gives `_call`, `_inverse` and `log_abs_det_jacobian`. `cache_size=1` keeps the last pair."""

    bijective = False
    domain: Any = constraints.real
    codomain: Any = constraints.real

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError("cache_size must be 0 or 1")
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = None, None

    event_dim = property(lambda self: self.domain.event_dim)
    inv = property(lambda self: _Inverse(self))

    @property
    def sign(self) -> Any:
        """1 where the function rises, and -1 where it falls."""
        raise NotImplementedError

    def __call__(self, x: Any) -> Any:
        y = self._cached_x_y[1] if x is self._cached_x_y[0] else self._call(x)
        self._cached_x_y = (x, y) if self._cache_size else (None, None)
        return y

    def _inv_call(self, y: Any) -> Any:
        x = self._cached_x_y[0] if y is self._cached_x_y[1] else self._inverse(y)
        self._cached_x_y = (x, y) if self._cache_size else (None, None)
        return x

    def _call(self, x: Any) -> Any:
        raise NotImplementedError

    def _inverse(self, y: Any) -> Any:
        raise NotImplementedError

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        raise NotImplementedError

    def forward_shape(self, shape: Any) -> Any:
        return shape

    def inverse_shape(self, shape: Any) -> Any:
        return shape

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class _Inverse(Transform):
    def __init__(self, forward: Transform) -> None:
        super().__init__()
        self._forward, self.bijective = forward, forward.bijective
        self.domain, self.codomain = forward.codomain, forward.domain

    inv = property(lambda self: self._forward)
    sign = property(lambda self: self._forward.sign)

    def _call(self, x: Any) -> Any:
        return self._forward._inv_call(x)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return -self._forward.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Any) -> Any:
        return self._forward.inverse_shape(shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self._forward.forward_shape(shape)


class _Rising(Transform):
    bijective, sign = True, 1

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))


class ExpTransform(_Rising):
    codomain = constraints.positive

    def _call(self, x: Any) -> Any:
        return x.exp()

    def _inverse(self, y: Any) -> Any:
        return y.log()

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return x


class SigmoidTransform(_Rising):
    codomain = constraints.unit_interval

    def _inside(self, y: Any) -> Any:
        return y.clamp(torch.finfo(y.dtype).tiny, 1 - torch.finfo(y.dtype).eps)

    def _call(self, x: Any) -> Any:
        return self._inside(x.sigmoid())

    def _inverse(self, y: Any) -> Any:
        return self._inside(y).logit()

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return -softplus(-x) - softplus(x)


class TanhTransform(_Rising):
    codomain = constraints.interval(-1.0, 1.0)

    def _call(self, x: Any) -> Any:
        return x.tanh()

    def _inverse(self, y: Any) -> Any:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return 2 * (math.log(2) - x - softplus(-2 * x))


class SoftplusTransform(_Rising):
    codomain = constraints.positive

    def _call(self, x: Any) -> Any:
        return softplus(x)

    def _inverse(self, y: Any) -> Any:
        return (-(-y).expm1()).log() + y

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return -softplus(-x)


def _sign(x: Any) -> Any:
    return x.sign() if torch.is_tensor(x) else (x > 0) - (x < 0)


class PowerTransform(Transform):
    bijective, domain, codomain = True, constraints.positive, constraints.positive

    def __init__(self, exponent: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.exponent = exponent

    sign = property(lambda self: _sign(self.exponent))

    def _call(self, x: Any) -> Any:
        return x**self.exponent

    def _inverse(self, y: Any) -> Any:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return (self.exponent * y / x).abs().log()

    def forward_shape(self, shape: Any) -> Any:
        return torch.broadcast_shapes(shape, getattr(self.exponent, "shape", ()))

    inverse_shape = forward_shape


class AffineTransform(Transform):
    bijective = True

    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale
        self.domain = self.codomain = constraints.independent(constraints.real, event_dim)

    sign = property(lambda self: _sign(self.scale))

    def _call(self, x: Any) -> Any:
        return self.loc + self.scale * x

    def _inverse(self, y: Any) -> Any:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        return sum_rightmost((torch.zeros_like(x) + self.scale).abs().log(), self.event_dim)

    def forward_shape(self, shape: Any) -> Any:
        return torch.broadcast_shapes(shape, *[getattr(x, "shape", ()) for x in (self.loc, self.scale)])

    inverse_shape = forward_shape


class ComposeTransform(Transform):
    """Each of `parts` in turn."""

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts, self.bijective = list(parts), all(part.bijective for part in parts)
        if parts:
            rank, growth = 0, 0  # the fewest axes of an event that suit every part
            for part in parts:
                rank = max(rank, part.domain.event_dim - growth)
                growth += part.codomain.event_dim - part.domain.event_dim
            first, last = parts[0].domain, parts[-1].codomain
            self.domain = constraints.independent(first, rank - first.event_dim)
            self.codomain = constraints.independent(last, rank + growth - last.event_dim)

    sign = property(lambda self: math.prod(part.sign for part in self.parts))

    def _call(self, x: Any) -> Any:
        for part in self.parts:
            x = part(x)
        return x

    def _inverse(self, y: Any) -> Any:
        for part in reversed(self.parts):
            y = part.inv(y)
        return y

    def _pulled_back(self, y: Any, rank: int) -> tuple[Any, Any]:
        """The inverse of `y`, whose events have `rank` axes, and the log of the stretch on the way to `y`."""
        total = 0
        for part in reversed(self.parts):
            x, rank = part.inv(y), rank + part.domain.event_dim - part.codomain.event_dim
            total, y = total + sum_rightmost(part.log_abs_det_jacobian(x, y), rank - part.domain.event_dim), x
        return y, total

    def log_abs_det_jacobian(self, x: Any, y: Any) -> Any:
        total, rank = sum_rightmost(torch.zeros_like(x), self.event_dim), self.event_dim
        for part in self.parts:
            y = part(x)
            total = total + sum_rightmost(part.log_abs_det_jacobian(x, y), rank - part.domain.event_dim)
            x, rank = y, rank + part.codomain.event_dim - part.domain.event_dim
        return total

    def forward_shape(self, shape: Any) -> Any:
        for part in self.parts:
            shape = part.forward_shape(shape)
        return shape

    def inverse_shape(self, shape: Any) -> Any:
        for part in reversed(self.parts):
            shape = part.inverse_shape(shape)
        return shape


class IndependentTransform(ComposeTransform):
    """A transform whose events take in more axes."""

    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        super().__init__([base_transform], cache_size)
        self.base_transform, self.reinterpreted_batch_ndims = base_transform, reinterpreted_batch_ndims
        self.domain = constraints.independent(self.domain, reinterpreted_batch_ndims)
        self.codomain = constraints.independent(self.codomain, reinterpreted_batch_ndims)


identity_transform = ComposeTransform([])
