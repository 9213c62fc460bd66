"""The distributions that are made of gamma samples."""

import math
from typing import Any

from ... import torch
from . import constraints
from ._gamma_sampling import log_gamma_sample
from .distribution import Distribution
from .utils import LOG_ROOT_TAU


def _above_zero(x: Any, below_one: bool = False) -> Any:
    limits = torch.finfo(x.dtype)
    return x.clamp(limits.tiny, 1 - limits.eps / 2 if below_one else None)


def log_beta(concentration: Any) -> Any:
    return concentration.lgamma().sum(-1) - concentration.sum(-1).lgamma()


def mean_logs(concentration: Any) -> Any:
    """The mean logarithm of each share of a Dirichlet sample."""
    return concentration.digamma() - concentration.sum(-1, keepdim=True).digamma()


class Gamma(Distribution):
    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support, has_rsample = constraints.nonnegative, True
    concentration: Any
    rate: Any

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, concentration=concentration, rate=rate)

    mean = property(lambda self: self.concentration / self.rate)
    mode = property(lambda self: ((self.concentration - 1) / self.rate).clamp(min=0))
    variance = property(lambda self: self.concentration / self.rate**2)

    def rsample(self, sample_shape: Any = ()) -> Any:
        logs = log_gamma_sample(self.concentration.expand(self._extended_shape(sample_shape)))
        return _above_zero(logs.exp() / self.rate)

    def log_prob(self, value: Any) -> Any:
        alpha, value = self.concentration, torch.as_tensor(value)
        return alpha * self.rate.log() + (alpha - 1).xlogy(value) - self.rate * value - alpha.lgamma()

    def entropy(self) -> Any:
        alpha = self.concentration
        return alpha - self.rate.log() + alpha.lgamma() + (1 - alpha) * alpha.digamma()


class Chi2(Gamma):
    def __init__(self, df: Any, validate_args: bool | None = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)

    df = property(lambda self: self.concentration * 2)


class Dirichlet(Distribution):
    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support, has_rsample, _given = constraints.simplex, True, ("concentration",)

    def __init__(self, concentration: Any, validate_args: bool | None = None) -> None:
        if concentration.ndim < 1:
            raise ValueError("Dirichlet: concentration must have at least one dimension")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    mean = property(lambda self: self.concentration / self.concentration.sum(-1, keepdim=True))
    variance = property(
        lambda self: self.mean * (1 - self.mean) / (self.concentration.sum(-1, keepdim=True) + 1)
    )

    @property
    def mode(self) -> Any:
        excess = (self.concentration - 1).clamp(min=0)
        first = torch.arange(excess.shape[-1]) == 0
        return torch.where(
            (self.concentration < 1).all(-1, keepdim=True), first, excess / excess.sum(-1, keepdim=True)
        )

    def rsample(self, sample_shape: Any = ()) -> Any:
        logs = log_gamma_sample(self.concentration.expand(self._extended_shape(sample_shape)))
        return _above_zero(logs.softmax(-1), below_one=True)

    def log_prob(self, value: Any) -> Any:
        return (self.concentration - 1).xlogy(value).sum(-1) - log_beta(self.concentration)

    def entropy(self) -> Any:
        return log_beta(self.concentration) - ((self.concentration - 1) * mean_logs(self.concentration)).sum(
            -1
        )


class Beta(Distribution):
    arg_constraints = dict.fromkeys(["concentration1", "concentration0"], constraints.positive)
    support, has_rsample = constraints.unit_interval, True
    concentration1: Any
    concentration0: Any

    def __init__(self, concentration1: Any, concentration0: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, concentration1=concentration1, concentration0=concentration0)

    @property
    def _dirichlet(self) -> Any:
        return Dirichlet(torch.stack([self.concentration1, self.concentration0], -1), validate_args=False)

    mean = property(lambda self: self._dirichlet.mean[..., 0])
    mode = property(lambda self: self._dirichlet.mode[..., 0])
    variance = property(lambda self: self._dirichlet.variance[..., 0])

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Any) -> Any:
        return self._dirichlet.log_prob(torch.stack([value, 1 - value], -1))

    def entropy(self) -> Any:
        return self._dirichlet.entropy()


class StudentT(Distribution):
    arg_constraints = {"df": constraints.positive, "loc": constraints.real, "scale": constraints.positive}
    support, has_rsample = constraints.real, True
    df: Any
    loc: Any
    scale: Any

    def __init__(self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool | None = None) -> None:
        self._start(validate_args, df=df, loc=loc, scale=scale)

    mean = property(lambda self: torch.where(self.df > 1, self.loc, math.nan))
    mode = property(lambda self: self.loc)

    @property
    def variance(self) -> Any:
        finite = self.scale**2 * self.df / torch.where(self.df > 2, self.df - 2, 1)
        return torch.where(self.df > 2, finite, torch.where(self.df > 1, math.inf, math.nan))

    def rsample(self, sample_shape: Any = ()) -> Any:
        half = self.df.expand(self._extended_shape(sample_shape)) / 2
        spread = (0.5 * (half.log() - log_gamma_sample(half))).exp()
        return self.loc + self.scale * self._noise(torch.randn, sample_shape) * spread

    def _log_normaliser(self) -> Any:
        half = self.df / 2
        return self.scale.log() + 0.5 * half.log() + LOG_ROOT_TAU + half.lgamma() - (half + 0.5).lgamma()

    def log_prob(self, value: Any) -> Any:
        z = (value - self.loc) / self.scale
        return -0.5 * (self.df + 1) * (z**2 / self.df).log1p() - self._log_normaliser()

    def entropy(self) -> Any:
        half = self.df / 2
        return self._log_normaliser() + (half + 0.5) * ((half + 0.5).digamma() - half.digamma())
