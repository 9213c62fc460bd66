"""The Kullback-Leibler divergence, for the pairs of distributions that have a formula."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from ... import torch
from ._composed import Independent, TransformedDistribution
from ._continuous import Cauchy, Exponential, HalfNormal, Laplace, Normal, Uniform
from ._discrete import Bernoulli, Binomial, Categorical, Geometric, OneHotCategorical, Poisson, log_chance
from ._gammas import Beta, Dirichlet, Gamma, log_beta, mean_logs
from ._multivariate import MultivariateNormal, solved
from .utils import LOG_ROOT_TAU, sum_rightmost

__all__ = ["kl_divergence", "register_kl"]

Formula = Callable[[Any, Any], Any]
_FORMULAS: dict[tuple[type, type], Formula] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Formula], Formula]:
    """A decorator that gives `kl_divergence` its formula for two classes and their subclasses."""

    def register(formula: Formula) -> Formula:
        _FORMULAS[type_p, type_q] = formula
        return formula

    return register


def kl_divergence(p: Any, q: Any) -> Any:
    """The mean under `p` of `p.log_prob(x) - q.log_prob(x)`."""
    for pair in itertools.product(type(p).__mro__, type(q).__mro__):
        if pair in _FORMULAS:
            return q._checked(p._checked(_FORMULAS[pair](p, q)))
    raise NotImplementedError(
        f"No KL(p || q) is implemented for p type {type(p).__name__} and q type {type(q).__name__}"
    )


@register_kl(Normal, Normal)
def _normal(p: Any, q: Any) -> Any:
    ratio = p.scale / q.scale
    return 0.5 * (ratio**2 + q._standard(p.loc) ** 2 - 1) - ratio.log()


def _to_normal(p: Any, q: Any) -> Any:
    return (
        (p.variance / q.variance + q._standard(p.mean) ** 2) / 2 + q.scale.log() + LOG_ROOT_TAU - p.entropy()
    )


for _type in (Beta, Exponential, Gamma, Laplace, Uniform):
    register_kl(_type, Normal)(_to_normal)


@register_kl(HalfNormal, HalfNormal)
def _half_normal(p: Any, q: Any) -> Any:
    return _normal(p.base_dist, q.base_dist)


@register_kl(Laplace, Laplace)
def _laplace(p: Any, q: Any) -> Any:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc).abs()
    return gap / q.scale + ratio * (-gap / p.scale).exp() - ratio.log() - 1


@register_kl(Cauchy, Cauchy)
def _cauchy(p: Any, q: Any) -> Any:
    return (((p.scale + q.scale) ** 2 + (p.loc - q.loc) ** 2) / (4 * p.scale * q.scale)).log()


@register_kl(Uniform, Uniform)
def _uniform(p: Any, q: Any) -> Any:
    return torch.where((q.low > p.low) | (q.high < p.high), math.inf, q.entropy() - p.entropy())


@register_kl(Exponential, Exponential)
def _exponential(p: Any, q: Any) -> Any:
    return q.rate / p.rate - (q.rate / p.rate).log() - 1


@register_kl(Gamma, Gamma)
def _gamma(p: Any, q: Any) -> Any:
    a, b = p.concentration, q.concentration
    return (
        b * (p.rate / q.rate).log()
        + b.lgamma()
        - a.lgamma()
        + (a - b) * a.digamma()
        + (q.rate - p.rate) * p.mean
    )


@register_kl(Dirichlet, Dirichlet)
def _dirichlet(p: Any, q: Any) -> Any:
    a, b = p.concentration, q.concentration
    return log_beta(b) - log_beta(a) + ((a - b) * mean_logs(a)).sum(-1)


@register_kl(Beta, Beta)
def _beta(p: Any, q: Any) -> Any:
    return _dirichlet(p._dirichlet, q._dirichlet)


@register_kl(Poisson, Poisson)
def _poisson(p: Any, q: Any) -> Any:
    return p.rate * (p.rate / q.rate).log() - p.rate + q.rate


@register_kl(Bernoulli, Bernoulli)
def _bernoulli(p: Any, q: Any) -> Any:
    own, other = (log_chance(x.logits, p.probs, 1 - p.probs) for x in (p, q))
    is_impossible = (q.probs == 0) & (p.probs > 0) | (q.probs == 1) & (p.probs < 1)
    return torch.where(is_impossible, math.inf, own - other)


@register_kl(Geometric, Geometric)
def _geometric(p: Any, q: Any) -> Any:
    return _bernoulli(p, q) / p.probs


@register_kl(Binomial, Binomial)
def _binomial(p: Any, q: Any) -> Any:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError(
            "KL between Binomials where q.total_count > p.total_count is not implemented"
        )
    return torch.where(p.total_count > q.total_count, math.inf, p.total_count * _bernoulli(p, q))


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _categorical(p: Any, q: Any) -> Any:
    is_open = (p.probs > 0) & (q.probs > 0)
    terms = p.probs * torch.where(is_open, p.logits - q.logits, 0)
    return torch.where((p.probs > 0) & ~is_open, math.inf, terms).sum(-1)


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normal(p: Any, q: Any) -> Any:
    if p.event_shape != q.event_shape:
        raise ValueError(f"kl_divergence: the events {p.event_shape} and {q.event_shape} differ")
    spread = (solved(q._lower, p._lower) ** 2).sum((-2, -1)) + q._squared_distance(p.loc)
    return q._half_log_determinant() - p._half_log_determinant() + (spread - p.event_shape[0]) / 2


@register_kl(Independent, Independent)
def _independent(p: Any, q: Any) -> Any:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("kl_divergence: the two Independents take different numbers of axes")
    return sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: Any, q: Any) -> Any:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise NotImplementedError("kl_divergence: the two distributions have different transforms")
    return kl_divergence(p.base_dist, q.base_dist)
