"""Distributions of counts and of categories."""

import math
from typing import Any

from ... import random, torch
from .._core.calls import run
from . import constraints
from .distribution import Distribution
from .utils import float_type, lazy_property, logits_to_probs, probs_to_logits, softplus


class _ByChance(Distribution):
    """It is given either `probs` or `logits`, and works out the other when that is first used."""

    _is_binary = True

    def _either(self, probs: Any, logits: Any) -> dict[str, Any]:
        if (probs is None) == (logits is None):
            raise ValueError("Either `probs` or `logits` must be specified, but not both.")
        return {"logits": logits} if probs is None else {"probs": probs}

    @lazy_property
    def probs(self) -> Any:
        return logits_to_probs(self.logits, self._is_binary)

    @lazy_property
    def logits(self) -> Any:
        return probs_to_logits(self.probs, self._is_binary)

    _param = property(lambda self: getattr(self, self._given[-1]))
    param_shape = property(lambda self: self._param.shape)


def weighed(weight: Any, log: Any) -> Any:
    """`weight * log`, in which no weight cancels a logarithm of 0."""
    return weight * log.clamp(min=torch.finfo(log.dtype).min)


def log_chance(logits: Any, successes: Any, failures: Any) -> Any:
    """The log of the chance of one sequence with so many successes and failures."""
    return weighed(successes, -softplus(-logits)) + weighed(failures, -softplus(logits))


_CHANCE = {"probs": constraints.unit_interval, "logits": constraints.real}


class Bernoulli(_ByChance):
    arg_constraints, support, has_enumerate_support = _CHANCE, constraints.boolean, True

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._start(validate_args, **self._either(probs, logits))

    mean = property(lambda self: self.probs)
    mode = property(lambda self: torch.where(self.probs == 0.5, math.nan, (self.probs > 0.5).to(self.probs)))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Any = ()) -> Any:
        return (self._noise(torch.rand, sample_shape) < self.probs).to(self._param.dtype)

    def log_prob(self, value: Any) -> Any:
        return log_chance(self.logits, value, 1 - value)

    def entropy(self) -> Any:
        return -log_chance(self.logits, self.probs, 1 - self.probs)

    def _values(self) -> Any:
        return torch.arange(2, dtype=self._param.dtype)


class Binomial(_ByChance):
    arg_constraints, has_enumerate_support = {"total_count": constraints.nonnegative_integer, **_CHANCE}, True
    total_count: Any

    def __init__(
        self, total_count: Any = 1, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._start(validate_args, total_count=total_count, **self._either(probs, logits))
        self.total_count = self.total_count.to(float_type(self._param))

    support = property(lambda self: constraints.integer_interval(0, self.total_count))
    mean = property(lambda self: self.total_count * self.probs)
    mode = property(lambda self: ((self.total_count + 1) * self.probs).floor().minimum(self.total_count))
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Any = ()) -> Any:
        shape = self._extended_shape(sample_shape)
        return torch.binomial(self.total_count.expand(shape), self.probs.expand(shape))

    def log_prob(self, value: Any) -> Any:
        total = self.total_count
        ways = (total + 1).lgamma() - (value + 1).lgamma() - (total - value + 1).lgamma()
        return ways + log_chance(self.logits, value, total - value)

    def entropy(self) -> Any:
        logs = self.log_prob(self.enumerate_support(expand=False))
        return -(logs.exp() * logs).sum(0)

    def _values(self) -> Any:
        if (most := int(self.total_count.max())) != self.total_count.min():
            raise NotImplementedError("Binomial: this needs the same total_count throughout the batch")
        return torch.arange(most + 1, dtype=self.total_count.dtype)


class Geometric(_ByChance):
    arg_constraints = {**_CHANCE, "probs": constraints.interval(1e-45, 1.0)}
    support = constraints.nonnegative_integer

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._start(validate_args, **self._either(probs, logits))

    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: torch.zeros_like(self.probs))
    variance = property(lambda self: self.mean / self.probs)

    def sample(self, sample_shape: Any = ()) -> Any:
        return (self._inside(sample_shape).log() / (-self.probs.detach()).log1p()).floor()

    def log_prob(self, value: Any) -> Any:
        return (
            value * (-torch.where((self.probs == 1) & (value == 0), 0, self.probs)).log1p() + self.probs.log()
        )

    def entropy(self) -> Any:
        return -log_chance(self.logits, self.probs, 1 - self.probs) / self.probs


class Poisson(Distribution):
    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Any

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._start(validate_args, rate=rate)

    mean = variance = property(lambda self: self.rate)
    mode = property(lambda self: self.rate.floor())

    def sample(self, sample_shape: Any = ()) -> Any:
        return torch.poisson(self.rate.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Any) -> Any:
        return value.xlogy(self.rate) - self.rate - (value + 1).lgamma()


class _OverCategories(_ByChance):
    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _is_binary, _is_vector = False, True

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        ((name, x),) = self._either(probs, logits).items()
        if x.ndim < 1:
            raise ValueError(f"`{name}` parameter must be at least one-dimensional.")
        setattr(self, name, x / x.sum(-1, keepdim=True) if logits is None else x.log_softmax(-1))
        self._given, self._num_events = (name,), x.shape[-1]
        super().__init__(x.shape[:-1], x.shape[-1:] if self._is_vector else (), validate_args)

    def _choices(self, sample_shape: Any) -> Any:
        rows = self.probs.reshape(-1, self._num_events)
        return rows.multinomial(math.prod(sample_shape), True).T.reshape([*sample_shape, *self._batch_shape])

    def _marked(self, choices: Any) -> Any:
        return (choices.unsqueeze(-1) == torch.arange(self._num_events)).to(self._param.dtype)

    def entropy(self) -> Any:
        return -weighed(self.probs, self.logits).sum(-1)


class Categorical(_OverCategories):
    has_enumerate_support, _is_vector = True, False

    support = property(lambda self: constraints.integer_interval(0, self._num_events - 1))
    mean = variance = property(lambda self: torch.full(self._batch_shape, math.nan, dtype=self._param.dtype))
    mode = property(lambda self: self.probs.argmax(-1))

    def sample(self, sample_shape: Any = ()) -> Any:
        return self._choices(sample_shape)

    def log_prob(self, value: Any) -> Any:
        shape = torch.broadcast_shapes(value.shape, self._batch_shape)
        index = value.long().expand(shape).unsqueeze(-1)
        index = index.clamp(0, self._num_events - 1) if self._validate_args else index
        return self.logits.expand(*shape, -1).gather(-1, index).squeeze(-1)

    def _values(self) -> Any:
        return torch.arange(self._num_events)


class OneHotCategorical(_OverCategories):
    support, has_enumerate_support = constraints.one_hot, True

    mean = property(lambda self: self.probs)
    mode = property(lambda self: self._marked(self.probs.argmax(-1)).long())
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Any = ()) -> Any:
        return self._marked(self._choices(sample_shape))

    def log_prob(self, value: Any) -> Any:
        return torch.where(self._marked(value.argmax(-1)) > 0, self.logits, 0).sum(-1)

    def _values(self) -> Any:
        return self._marked(torch.arange(self._num_events))


class OneHotCategoricalStraightThrough(OneHotCategorical):
    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Any:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(_OverCategories):
    def __init__(
        self, total_count: int = 1, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("Multinomial: total_count must be one int")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    support = property(lambda self: constraints.multinomial(self.total_count))
    mean = property(lambda self: self.probs * self.total_count)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Any = ()) -> Any:
        shape = self._extended_shape(sample_shape)[:-1]
        counts = run(
            "multinomial", random.multinomial, (self.total_count, self.probs, shape), differentiable=False
        )
        return counts.to(self._param.dtype)

    def log_prob(self, value: Any) -> Any:
        chance = (value * torch.where(value == 0, self.logits.clamp(min=-1e30), self.logits)).sum(-1)
        return (value.sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1) + chance

    def entropy(self) -> Any:
        each = Binomial(self.total_count, self.probs, validate_args=False)
        counts = each.enumerate_support(expand=False)
        orders = (each.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return self.total_count * super().entropy() - math.lgamma(self.total_count + 1) + orders
