"""`torch.distributions`: formulas against PyTorch's, and samples against their own means and variances."""

import operator

import numpy as np
import pytest

import pywebgl.torch as ours

# Each makes a distribution from two tensors of the shape (2, 3), whose values lie between 0.5 and 3.
CASES = {
    **{
        name: lambda d, a, b, name=name: getattr(d, name)(a, b[0])
        for name in ["Normal", "Laplace", "Cauchy", "Gumbel", "Weibull", "Gamma", "Beta"]
    },
    **{
        name: lambda d, a, b, name=name: getattr(d, name)(a)
        for name in ["Exponential", "HalfNormal", "HalfCauchy", "Chi2", "Dirichlet", "Poisson", "Categorical"]
    },
    "LogNormal": lambda d, a, b: d.LogNormal(a, b / 6),
    "Uniform": lambda d, a, b: d.Uniform(-a, b),
    "StudentT": lambda d, a, b: d.StudentT(a + 7, 1, b),
    "Bernoulli": lambda d, a, b: d.Bernoulli(a / 4),
    "Bernoulli-logits": lambda d, a, b: d.Bernoulli(logits=a - b),
    "Binomial": lambda d, a, b: d.Binomial(7, logits=a - b),
    "Geometric": lambda d, a, b: d.Geometric(a / 4),
    "Categorical-masked": lambda d, a, b: d.Categorical(
        logits=a.masked_fill(a.new_ones(3).cumsum(0) == 2, -np.inf)
    ),
    "OneHot": lambda d, a, b: d.OneHotCategorical(logits=a),
    "Multinomial": lambda d, a, b: d.Multinomial(5, a),
    "covariance": lambda d, a, b: d.MultivariateNormal(a, b.T @ b + a[0].diag()),
    "precision": lambda d, a, b: d.MultivariateNormal(a, precision_matrix=b.T @ b + a.diag_embed()),
    "Independent": lambda d, a, b: d.Independent(d.Normal(a, b), 1),
    "Mixture": lambda d, a, b: d.MixtureSameFamily(d.Categorical(b), d.Normal(a, b)),
    "Mixture-vectors": lambda d, a, b: d.MixtureSameFamily(
        d.Categorical(b[:, 0]), d.Independent(d.Normal(a, b), 1)
    ),
    "squashed": lambda d, a, b: d.TransformedDistribution(
        d.Normal(0, a[0] / 4), [d.TanhTransform(), d.AffineTransform(a, -b)]
    ),
    "stretched": lambda d, a, b: d.TransformedDistribution(
        d.Normal(a, b),
        [d.SoftplusTransform(), d.PowerTransform(0.5), d.AffineTransform(0, 0.5, 1), d.SigmoidTransform()],
    ),
}
VALUES = np.random.default_rng(0).uniform(0.5, 3, (4, 2, 3))


def made(torch, name, dtype, start=0):
    a, b = (torch.tensor(x.astype(dtype), requires_grad=True) for x in VALUES[start : start + 2])
    return CASES[name](torch.distributions, a, b), (a, b)


def results(torch, name, dtype, sample):
    """Each formula's value and its gradients."""
    x, found = torch.tensor(sample), {}
    formulas = {
        "log_prob": lambda p: p.log_prob(x),
        "expand": lambda p: p.expand((5, *p.batch_shape)).log_prob(x),
        "cdf": lambda p: p.cdf(x),
        "icdf": lambda p: p.icdf(torch.tensor(0.3, dtype=x.dtype)),
        "entropy": lambda p: p.entropy(),
        "support": lambda p: p.enumerate_support(),
        "kl": lambda p: torch.distributions.kl_divergence(p, made(torch, name, dtype, 2)[0]),
        "kl-normal": lambda p: torch.distributions.kl_divergence(p, made(torch, "Normal", dtype, 2)[0]),
        **{key: operator.attrgetter(key) for key in ("mean", "mode", "variance", "stddev")},
    }
    for key, formula in formulas.items():
        p, parameters = made(torch, name, dtype)
        if (key, name) in NOT_COMPARED:
            continue
        try:
            y = formula(p)
        except NotImplementedError:
            continue
        found[key] = [np.array(y.tolist())]
        if y.requires_grad and np.isfinite(found[key][0]).all():
            grads = torch.autograd.grad(y.sum(), parameters, allow_unused=True, materialize_grads=True)
            found[key] += [np.array(grad.tolist()) for grad in grads]
    return found


# PyTorch's icdf ignores that a transform falls. It has no cdf of vectors, and Gamma has no cdf here.
NOT_COMPARED = {("icdf", "squashed"), ("cdf", "Mixture-vectors"), ("cdf", "Gamma"), ("cdf", "Chi2")}
QUICK = ("Normal", "Beta", "Categorical", "Bernoulli-logits", "covariance", "squashed")
NAMES = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in CASES]


def from_torch(name, dtype):
    import torch

    torch.manual_seed(0)
    sample = made(torch, name, dtype)[0].sample((5,)).numpy()
    return sample, results(torch, name, dtype, sample)


def compare(name, dtype, sample, expected, tolerance):
    found = results(ours, name, dtype, sample)
    assert {"log_prob", "entropy", "mean", "variance", "expand"} & expected.keys() <= found.keys()
    for key in found.keys() & expected.keys():
        for own, theirs in zip(found[key], expected[key], strict=True):
            assert own.shape == theirs.shape, key
            known = ~np.isnan(theirs) | (key != "kl")  # PyTorch's gradient is NaN beside a masked category
            np.testing.assert_allclose(own[known], theirs[known], tolerance, tolerance, err_msg=key)


@pytest.mark.parametrize("name", NAMES)
def test_formulas_and_their_gradients(name):
    compare(name, "float64", *from_torch(name, "float64"), 1e-6)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["Categorical"])
def test_formulas_on_webgl(host, name):
    compare(name, "float32", *host(from_torch, name, "float32"), 1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_samples(name):
    ours.manual_seed(0)
    p, count = made(ours, name, "float32")[0], 4000
    x = p.sample((count,))
    assert (x.shape, x.requires_grad) == ((count, *p.batch_shape, *p.event_shape), False)
    assert p.log_prob(x).isfinite().all()
    if "Cauchy" in name or name == "squashed":
        x, mean, variance = p.cdf(x), 1 / 2, 1 / 12
    elif "Categorical" in name:
        x, mean, variance = (x == 0).float(), p.probs[:, 0], p.probs[:, 0] * (1 - p.probs[:, 0])
    elif name == "stretched":
        return
    else:
        mean, variance = p.mean, p.variance
    for values, expected in [(x, mean), ((x - mean) ** 2, variance)]:
        assert ((values.mean(0) - expected).abs() < 4.5 * values.std(0) / count**0.5).all()


def gamma_slopes(alpha, x):
    """From differences of the cdf, since PyTorch's own gradient is only a fit."""
    import torch

    alpha, x = torch.tensor(alpha).double(), torch.tensor(x).double()
    sides = [torch.special.gammainc(alpha * (1 + step), x) for step in (1e-5, -1e-5)]
    return (
        (sides[1] - sides[0]) / (2e-5 * alpha) / torch.distributions.Gamma(alpha, 1).log_prob(x).exp()
    ).numpy()


def test_gamma_samples_have_their_gradient():
    ours.manual_seed(0)
    values = np.repeat(np.float32([0.1, 0.5, 1, 3, 15, 300]), 50)
    alpha = ours.tensor(values, requires_grad=True)
    x = ours.distributions.Gamma(alpha, 1).rsample()
    x.sum().backward()
    np.testing.assert_allclose(alpha.grad.numpy(), gamma_slopes(values, x.numpy(force=True)), 2e-4, 1e-30)


@pytest.mark.parametrize(
    "name",
    ["Beta", *(pytest.param(x, marks=pytest.mark.slow) for x in ["StudentT", "Weibull", "covariance"])],
)
def test_the_gradient_of_samples_is_that_of_the_moment(name):
    ours.manual_seed(0)
    p, parameters = made(ours, name, "float32")
    moments = (p.rsample((20000,)) ** 2).mean(0).sum(), (p.variance + p.mean**2).sum()
    found, expected = (
        np.array([g.tolist() for g in ours.autograd.grad(x, parameters, retain_graph=True)]) for x in moments
    )
    np.testing.assert_allclose(found, expected, 0.1, 0.03 * abs(expected).max())


def test_bad_parameters_and_values_are_named():
    d = ours.distributions
    with pytest.raises(ValueError, match="scale must"):
        d.Normal(0, -1)
    for call, message in [
        (lambda: d.Normal(0, ours.tensor([1.0, -1])).sample(), "scale must"),
        (lambda: d.kl_divergence(d.Normal(0, 1), d.Normal(ours.tensor(np.nan), 1)), "loc must"),
        (lambda: d.Exponential(1).log_prob(ours.tensor(-1.0)), "the value must"),
        (lambda: d.Categorical(ours.ones(3)).log_prob(ours.tensor([3])), "the value must"),
        (lambda: d.Dirichlet(ours.ones(3)).log_prob(ours.ones(2)), "does not fit"),
    ]:
        with pytest.raises(ValueError, match=message):
            call().tolist()
    assert d.Exponential(1, validate_args=False).log_prob(ours.tensor(-1.0)).item() == 1
