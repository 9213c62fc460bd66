"""The common probability distributions."""

import re as _re
import sys as _sys

from . import constraints, kl, transforms, utils
from ._composed import Independent, LogNormal, MixtureSameFamily, TransformedDistribution
from ._continuous import (
    Cauchy,
    Exponential,
    Gumbel,
    HalfCauchy,
    HalfNormal,
    Laplace,
    Normal,
    Uniform,
    Weibull,
)
from ._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
    Poisson,
)
from ._gammas import Beta, Chi2, Dirichlet, Gamma, StudentT
from ._multivariate import MultivariateNormal
from .distribution import Distribution
from .kl import kl_divergence, register_kl
from .transforms import (
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    IndependentTransform,
    PowerTransform,
    SigmoidTransform,
    SoftplusTransform,
    TanhTransform,
    Transform,
    identity_transform,
)

__all__ = [
    "AffineTransform",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Chi2",
    "ComposeTransform",
    "Dirichlet",
    "Distribution",
    "ExpTransform",
    "Exponential",
    "Gamma",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "Independent",
    "IndependentTransform",
    "Laplace",
    "LogNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Poisson",
    "PowerTransform",
    "SigmoidTransform",
    "SoftplusTransform",
    "StudentT",
    "TanhTransform",
    "Transform",
    "TransformedDistribution",
    "Uniform",
    "Weibull",
    "constraints",
    "identity_transform",
    "kl",
    "kl_divergence",
    "register_kl",
    "transforms",
    "utils",
]

# PyTorch has a module for each, as in `from torch.distributions.normal import Normal`.
for _name in __all__:
    if isinstance(_class := globals()[_name], type) and issubclass(_class, Distribution):
        _module = _re.sub(r"(?<=.)(?=[A-Z][a-z])", "_", _name).lower()
        globals()[_module] = _sys.modules[f"{__name__}.{_module}"] = _sys.modules[_class.__module__]
