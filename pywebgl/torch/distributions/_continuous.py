"""Distributions of real numbers whose samples are a formula of simple noise."""

import math
from typing import Any

from ... import torch
from . import constraints
from .distribution import Distribution
from .utils import EULER, LOG_ROOT_TAU, float_type


class _Placed(Distribution):
    """A standard distribution, scaled and moved."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support, has_rsample = constraints.real, True
    loc: Any
    scale: Any

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, loc=loc, scale=scale)

    mean = mode = property(lambda self: self.loc)

    def _standard(self, value: Any) -> Any:
        return (value - self.loc) / self.scale

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.icdf(self._inside(sample_shape))


class Normal(_Placed):
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale**2)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.loc + self._noise(torch.randn, sample_shape) * self.scale

    def log_prob(self, value: Any) -> Any:
        return -0.5 * self._standard(value) ** 2 - self.scale.log() - LOG_ROOT_TAU

    def cdf(self, value: Any) -> Any:
        return 0.5 * (self._standard(value) * -math.sqrt(0.5)).erfc()

    def icdf(self, value: Any) -> Any:
        return self.loc + self.scale * (2 * value - 1).erfinv() * math.sqrt(2)

    def entropy(self) -> Any:
        return self.scale.log() + (0.5 + LOG_ROOT_TAU)


class Laplace(_Placed):
    variance = property(lambda self: 2 * self.scale**2)

    def log_prob(self, value: Any) -> Any:
        return -self._standard(value).abs() - (2 * self.scale).log()

    def cdf(self, value: Any) -> Any:
        z = self._standard(value)
        return 0.5 - 0.5 * z.sign() * (-z.abs()).expm1()

    def icdf(self, value: Any) -> Any:
        return self.loc - self.scale * (value - 0.5).sign() * (-2 * (value - 0.5).abs()).log1p()

    def entropy(self) -> Any:
        return 1 + (2 * self.scale).log()


class Cauchy(_Placed):
    mean = property(lambda self: torch.full_like(self.loc, math.nan, dtype=float_type(self.loc)))
    variance = property(lambda self: torch.full_like(self.mean, math.inf))

    def log_prob(self, value: Any) -> Any:
        return -(self._standard(value) ** 2).log1p() - (math.pi * self.scale).log()

    def cdf(self, value: Any) -> Any:
        return self._standard(value).atan() / math.pi + 0.5

    def icdf(self, value: Any) -> Any:
        return self.loc + self.scale * (math.pi * (value - 0.5)).tan()

    def entropy(self) -> Any:
        return (4 * math.pi * self.scale).log()


class Gumbel(_Placed):
    mean = property(lambda self: self.loc + self.scale * EULER)
    variance = property(lambda self: self.scale**2 * (math.pi**2 / 6))

    def log_prob(self, value: Any) -> Any:
        z = -self._standard(value)
        return z - z.exp() - self.scale.log()

    def cdf(self, value: Any) -> Any:
        return (-(-self._standard(value)).exp()).exp()

    def icdf(self, value: Any) -> Any:
        return self.loc - self.scale * (-value.log()).log()

    def entropy(self) -> Any:
        return self.scale.log() + (1 + EULER)


class Uniform(Distribution):
    arg_constraints = {"low": constraints.real, "high": constraints.real}
    has_rsample = True
    low: Any
    high: Any

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, low=low, high=high)
        if self._validate_args and len(self._sound) == 2 and not low < high:
            raise ValueError("Uniform: low must be below high")

    def _parameter_checks(self) -> list[tuple[Any, str]]:
        return [] if len(self._sound) == 2 else [(self.low < self.high, "Uniform: low must be below high")]

    support = property(lambda self: constraints.interval(self.low, self.high))
    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    variance = property(lambda self: (self.high - self.low) ** 2 / 12)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.icdf(self._noise(torch.rand, sample_shape))

    def log_prob(self, value: Any) -> Any:
        return torch.where((self.low <= value) & (value < self.high), 0.0, -math.inf) - self.entropy()

    def cdf(self, value: Any) -> Any:
        return ((value - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Any) -> Any:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Any:
        return (self.high - self.low).log()


class _Positive(Distribution):
    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.icdf(self._inside(sample_shape))


class Exponential(_Positive):
    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    rate: Any

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, rate=rate)

    mean = property(lambda self: 1 / self.rate)
    mode = property(lambda self: torch.zeros_like(self.rate))
    variance = property(lambda self: self.mean**2)

    def log_prob(self, value: Any) -> Any:
        return self.rate.log() - self.rate * value

    def cdf(self, value: Any) -> Any:
        return -(-self.rate * value).expm1()

    def icdf(self, value: Any) -> Any:
        return -(-value).log1p() / self.rate

    def entropy(self) -> Any:
        return 1 - self.rate.log()


class Weibull(_Positive):
    arg_constraints = {"scale": constraints.positive, "concentration": constraints.positive}
    support = constraints.positive
    scale: Any
    concentration: Any

    def __init__(self, scale: Any, concentration: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, scale=scale, concentration=concentration)

    def _moment(self, order: int) -> Any:
        return self.scale**order * (1 + order / self.concentration).lgamma().exp()

    mean = property(lambda self: self._moment(1))
    mode = property(lambda self: self.scale * (1 - 1 / self.concentration) ** (1 / self.concentration))
    variance = property(lambda self: self._moment(2) - self._moment(1) ** 2)

    def log_prob(self, value: Any) -> Any:
        z, k = value / self.scale, self.concentration
        return (k / self.scale).log() + (k - 1) * z.log() - z**k

    def cdf(self, value: Any) -> Any:
        return -(-((value / self.scale) ** self.concentration)).expm1()

    def icdf(self, value: Any) -> Any:
        return self.scale * (-(-value).log1p()) ** (1 / self.concentration)

    def entropy(self) -> Any:
        return EULER * (1 - 1 / self.concentration) + (self.scale / self.concentration).log() + 1


class _Folded(_Positive):
    """The magnitude of a symmetric distribution."""

    arg_constraints = {"scale": constraints.positive}
    support = constraints.nonnegative
    _whole: Any
    scale: Any

    def __init__(self, scale: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, scale=scale)

    base_dist = property(lambda self: self._whole(0, self.scale, validate_args=False))
    mode = property(lambda self: torch.zeros_like(self.scale))

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.rsample(sample_shape).abs()

    def log_prob(self, value: Any) -> Any:
        return torch.where(value >= 0, self.base_dist.log_prob(value) + math.log(2), -math.inf)

    def cdf(self, value: Any) -> Any:
        return 2 * self.base_dist.cdf(value) - 1

    def icdf(self, value: Any) -> Any:
        return self.base_dist.icdf((value + 1) / 2)

    def entropy(self) -> Any:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(_Folded):
    _whole = Normal
    mean = property(lambda self: self.scale * math.sqrt(2 / math.pi))
    variance = property(lambda self: self.scale**2 * (1 - 2 / math.pi))


class HalfCauchy(_Folded):
    _whole = Cauchy
    mean = variance = property(lambda self: self.base_dist.variance)
