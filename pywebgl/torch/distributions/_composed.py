"""Distributions that are made of others."""

from typing import Any

from ... import torch
from . import constraints
from ._continuous import Normal
from ._discrete import Categorical
from .distribution import Distribution
from .transforms import ComposeTransform, ExpTransform, Transform
from .utils import sum_rightmost


class _OverBase(Distribution):
    _parts = ("base_dist",)
    base_dist: Any

    has_rsample = property(lambda self: self.base_dist.has_rsample)  # type: ignore[assignment]


class Independent(_OverBase):
    """Takes the last axes of another distribution's batch as part of one event."""

    def __init__(
        self, base_distribution: Any, reinterpreted_batch_ndims: int, validate_args: bool | None = None
    ) -> None:
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        shape = base_distribution.batch_shape
        if (rank := len(shape) - reinterpreted_batch_ndims) < 0:
            raise ValueError(
                f"Independent: the batch {shape} has fewer than {reinterpreted_batch_ndims} axes"
            )
        super().__init__(shape[:rank], shape[rank:] + base_distribution.event_shape, validate_args)

    support = property(
        lambda self: constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims)
    )
    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def _sample_checks(self, value: Any) -> list[tuple[Any, str]]:
        return []  # the base makes them

    def sample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Any) -> Any:
        return sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Any:
        return sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)


class TransformedDistribution(_OverBase):
    """The samples of another distribution, put through transforms."""

    def __init__(self, base_distribution: Any, transforms: Any, validate_args: bool | None = None) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        base, whole = base_distribution, self._whole
        given, rank = base.batch_shape + base.event_shape, len(base.event_shape)
        shape = whole.forward_shape(given)
        if (needed := whole.inverse_shape(shape)) != given:
            base = base.expand(needed[: len(needed) - rank])
        if whole.domain.event_dim > rank:
            base = Independent(base, whole.domain.event_dim - rank)
        self.base_dist = base
        cut = len(shape) - (len(base.event_shape) + whole.codomain.event_dim - whole.domain.event_dim)
        super().__init__(shape[:cut], shape[cut:], validate_args)

    _whole = property(lambda self: ComposeTransform(self.transforms))

    @property
    def support(self) -> Any:
        if not self.transforms:
            return self.base_dist.support
        last = self.transforms[-1].codomain
        return constraints.independent(last, len(self._event_shape) - last.event_dim)

    def sample(self, sample_shape: Any = ()) -> Any:
        with torch.no_grad():
            return self._whole(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self._whole(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Any) -> Any:
        x, stretch = self._whole._pulled_back(value, len(self._event_shape))
        return self.base_dist.log_prob(x) - stretch

    def cdf(self, value: Any) -> Any:
        return self._whole.sign * (self.base_dist.cdf(self._whole.inv(value)) - 0.5) + 0.5

    def icdf(self, value: Any) -> Any:
        return self._whole(self.base_dist.icdf(self._whole.sign * (value - 0.5) + 0.5))


class LogNormal(TransformedDistribution):
    arg_constraints, support = Normal.arg_constraints, constraints.positive

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    loc = property(lambda self: self.base_dist.loc)
    scale = property(lambda self: self.base_dist.scale)
    mean = property(lambda self: (self.loc + self.scale**2 / 2).exp())
    mode = property(lambda self: (self.loc - self.scale**2).exp())
    variance = property(lambda self: (self.scale**2).expm1() * self.mean**2)

    def entropy(self) -> Any:
        return self.base_dist.entropy() + self.loc


class MixtureSameFamily(Distribution):
    """A `Categorical` chooses along the last axis of another distribution's batch."""

    _parts = ("mixture_distribution", "component_distribution")

    def __init__(
        self, mixture_distribution: Any, component_distribution: Any, validate_args: bool | None = None
    ) -> None:
        self.mixture_distribution, self.component_distribution = mixture_distribution, component_distribution
        shape = component_distribution.batch_shape
        if (
            not isinstance(mixture_distribution, Categorical)
            or mixture_distribution.param_shape[-1:] != shape[-1:]
        ):
            raise ValueError("MixtureSameFamily: it needs a Categorical with a category for each component")
        super().__init__(shape[:-1], component_distribution.event_shape, validate_args)
        self._axis = -1 - len(self._event_shape)

    def _mixed(self, values: Any) -> Any:
        probs = self.mixture_distribution.probs
        return (values * probs.reshape(*probs.shape, *[1] * len(self._event_shape))).sum(self._axis)

    mean = property(lambda self: self._mixed(self.component_distribution.mean))

    @property
    def variance(self) -> Any:
        parts = self.component_distribution
        return self._mixed(parts.variance + (parts.mean - self.mean.unsqueeze(self._axis)) ** 2)

    def sample(self, sample_shape: Any = ()) -> Any:
        chosen = self.mixture_distribution.expand(self._batch_shape).sample(sample_shape)
        index = chosen.reshape(*chosen.shape, *[1] * -self._axis).expand(*chosen.shape, 1, *self._event_shape)
        return self.component_distribution.sample(sample_shape).gather(self._axis, index).squeeze(self._axis)

    def log_prob(self, value: Any) -> Any:
        logs = self.component_distribution.log_prob(value.unsqueeze(self._axis))
        return (logs + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)

    def cdf(self, value: Any) -> Any:
        return self._mixed(self.component_distribution.cdf(value.unsqueeze(self._axis)))
