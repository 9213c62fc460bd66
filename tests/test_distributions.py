"""Each distribution against NumPy's own sampler, by the two-sample Kolmogorov statistic."""

# ruff: noqa: E501
import math

import numpy as np
import pytest

import pywebgl as pw

# A star marks those that also run on WebGL in the default suite.
TABLE = """
beta(2, 5); beta(0.2, 0.3); beta(1e4, 3); chisquare(0.5); chisquare(9); exponential(3); f(3, 7); f(0.5, 40)
*gamma(0.3, 2); gamma(1); gamma(7.5); gamma(1e7); standard_gamma(2); standard_exponential(); gumbel(1, 2)
laplace(1, 2); logistic(-1, 3); lognormal(1, 0.5); noncentral_chisquare(0.5, 3); noncentral_chisquare(4, 0)
noncentral_f(3, 9, 20); pareto(2); power(0.5); rayleigh(2); standard_cauchy(); standard_t(1); standard_t(9)
triangular(-1, 0, 3); triangular(0, 0, 1); vonmises(3, 0); vonmises(3, 2); vonmises(0, 1e-6); vonmises(0, 1e7)
wald(2, 3); wald(1, 1e-4); wald(1, 1e4); weibull(0.7); geometric(0.3); geometric(1e-6); geometric(1)
logseries(0); logseries(0.6); logseries(0.9999); zipf(1.3); zipf(2); zipf(9); negative_binomial(2.5, 0.2)
negative_binomial(1, 1); poisson(0); poisson(0.01); *poisson(4); poisson(3000.5); poisson(1e10)
poisson([0, 0.3, 1.99, 2, 2.9, 12, 1e4, 3e8]); binomial(1, 0.3); binomial(20, 0.9); binomial(7, 1); binomial(0, 0.5)
binomial([1, 4, 9, 50, 10**6, 10**9, 5, 5], [0.5, 0.5, 0.8, 0.3, 1e-6, 0.6, 0, 1]); binomial(10**10, 1 - 1e-9)
hypergeometric(7, 9, 12); hypergeometric(900, 30, 100); hypergeometric(0, 0, 0); hypergeometric(10**8, 10**8, 10**7)
hypergeometric([4, 4, 9, 500, 10**8, 1], [4, 0, 3, 700, 10**7, 0], [4, 2, 10, 1100, 10**6, 1])
integers(3 * 2**61); integers(-(2**63), 2**63); integers(2**40, 2**40 + 5); integers([0, -(2**50)], [3, 2**33])
dirichlet([0.1, 2, 5]); multinomial(20, [0.1, 0, 0.5, 0.15, 0.25]); multinomial(5, [0.2, 0.3, 0.1]); multinomial(3, [1])
multivariate_hypergeometric([5, 0, 9, 30, 2], 12); multivariate_normal([1, -2], [[2, -1.2], [-1.2, 1]])
multivariate_normal([0, 0, 1], [[1, 2, 0], [2, 4, 0], [0, 0, 9]])
"""
ROWS = [call.strip() for line in TABLE.strip().splitlines() for call in line.split(";")]
CALLS = [call.lstrip("*") for call in ROWS]
SAMPLE = [call[1:] for call in ROWS if call[0] == "*"]
BY_REJECTION = next(call for call in CALLS if call.startswith("binomial(["))


def drawn(rng, call, count):
    name, _, arguments = call.partition("(")
    method, arguments = getattr(rng, name), eval(f"[{arguments[:-1]}]")
    has_own_axis = name.startswith(("multi", "dirichlet"))
    return method(*arguments, size=(count, *np.shape(0 if has_own_axis or not arguments else arguments[0])))


def distance(first, second):
    """Samples of one distribution keep this under 2.3 in all but 1 case of 20,000."""
    first, second = np.sort(first), np.sort(second)
    both = np.concatenate([first, second])
    shares = [np.searchsorted(x, both, "right") / x.size for x in (first, second)]
    return np.abs(shares[0] - shares[1]).max() * math.sqrt(first.size * second.size / both.size)


def check(call, count):
    found = drawn(pw.random.default_rng(1), call, count).numpy()
    expected = drawn(np.random.default_rng(2), call, count)
    assert found.shape == expected.shape and found.dtype == (np.int64 if expected.dtype == np.int64 else "f4")
    assert np.isfinite(found).all()
    found, expected = found.reshape(count, -1), expected.astype(found.dtype).reshape(count, -1)
    for ours, theirs in zip(found.T, expected.T, strict=True):
        assert distance(ours, theirs) < 2.3
    if found.shape[1] > 1:  # which shows how the columns depend on each other
        assert distance(*[x[:, 0] * 1.0 - x[:, -1] for x in (found, expected)]) < 2.3


@pytest.mark.parametrize("call", CALLS)
def test_distribution(call):
    check(call, 6000)


@pytest.mark.slow
@pytest.mark.parametrize("call", CALLS)
def test_distribution_closely(call):
    check(call, 25_000)


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("call", [*SAMPLE, pytest.param(BY_REJECTION, marks=pytest.mark.slow)])
def test_sample_of_distributions(call):
    check(call, 2000)


def test_every_distribution_is_tested():
    others = {"bytes", "choice", "normal", "permutation", "permuted", "random", "shuffle", "spawn", "uniform"}
    names = {name for name in dir(pw.random.Generator) if name[0] != "_"}
    assert names - {call.partition("(")[0] for call in CALLS} == others | {"standard_normal"}


def test_zipf_with_a_long_tail():
    """By its formula, since NumPy's sampler accepts too many of the counts above 10**15."""

    def mass_up_to(k):
        return (np.arange(1, 101) ** -1.05).sum() + (100.5**-0.05 - (k + 0.5) ** -0.05) / 0.05

    counts = pw.random.default_rng(1).zipf(1.05, 20_000).numpy()
    for k in (100, 10**4, 10**9, 10**15, 10**18):
        assert abs((counts <= k).mean() - mass_up_to(k) / mass_up_to(2**63)) < 0.012


def test_large_counts_keep_their_last_digits():
    counts = pw.random.default_rng(0).poisson(1e9, 4000).numpy()
    assert np.abs(np.bincount(counts % 8) - 500).max() < 90


def test_shares_add_up():
    rng = pw.random.default_rng(0)
    counts = rng.multinomial(pw.asarray([[0], [7], [10**6]]), pw.asarray([[0.5, 0.5, 0], [0.1, 0.2, 0.7]]))
    assert counts.sum(-1).tolist() == [[0, 0], [7, 7], [10**6] * 2] and not counts[:, 0, 2].any()
    assert set(rng.multivariate_hypergeometric([3, 4, 5], 6, 50).sum(-1).tolist()) == {6}
    np.testing.assert_allclose(rng.dirichlet([1e-3, 1e-3, 0], 50).sum(-1), 1, 1e-6)


def test_a_covariance_on_the_device():
    cov = np.array([[2, -1.2], [-1.2, 1]])
    sample = pw.random.default_rng(0).multivariate_normal(pw.zeros(2), pw.asarray(cov), 20_000)
    np.testing.assert_allclose(np.cov(sample.numpy().T), cov, atol=0.08)


@pytest.mark.parametrize("call", list({call.partition("(")[0]: call for call in CALLS}.values()))
def test_compiled_draws_are_the_uncompiled_ones(call):
    rng, twin = pw.random.default_rng(3), pw.random.default_rng(3)
    compiled = pw.compile(lambda: drawn(rng, call, 5))
    for _ in range(2):
        np.testing.assert_array_equal(compiled(), drawn(twin, call, 5))
    assert drawn(rng, call, 0).size == 0


def test_seeds_give_the_numbers_that_they_always_gave():
    """These are from the first release."""
    rng = pw.random.default_rng(7)
    found = [
        rng.integers(-5, 1000, 3),
        rng.integers(2**32, size=2, dtype=np.uint32),
        rng.choice(9, 3, p=np.arange(9) / 36),
        rng.choice(50, 2),
        rng.permutation(4),
        rng.random(2) * 2**24,
        rng.uniform(0.1, 0.7, 2) * 1e5,
        rng.normal(3, 2, 2) * 1e3,
        rng.random(2, np.float64) * 2**24,
        rng.standard_normal(2) * 1e3,
    ]
    assert [x.astype(np.int64).tolist() for x in found] == [
        [127, 0, 851],
        [4217587897, 2275710933],
        [5, 7, 5],
        [40, 42],
        [0, 2, 3, 1],
        [4590790, 4617825],
        [34940, 48578],
        [5212, 2505],
        [13462232, 14167514],
        [-368, 263],
    ]


def test_float64_has_all_its_digits():
    x = pw.random.default_rng(0).random(2000, np.float64).numpy()
    assert x.dtype == np.float64 and distance(x * 2**40 % 1, np.random.default_rng(0).random(2000)) < 2.3


def test_states_children_and_bytes():
    rng = pw.random.RandomState(4)
    rng.rand(3)
    state, after = rng.get_state(), rng.gamma(2, size=4).tolist()
    pw.random.set_state(state)
    assert pw.random.gamma(2, size=4).tolist() == after
    children = [child.bytes(7) for child in (*rng.spawn(2), *rng.spawn(1), rng)]
    assert len(set(children)) == 4 and len(children[0]) == 7
    assert pw.random.default_rng(4).spawn(1)[0].bytes(7) == children[0]
    with pytest.raises(RuntimeError, match=r"^spawn: a replay would repeat"):
        pw.compile(lambda: rng.spawn(1)[0].random())()


def test_permuted_and_out():
    rng, x = pw.random.default_rng(0), pw.tile(pw.arange(20), (3, 1))
    assert rng.permuted(x, axis=1, out=x) is x
    assert len(set(map(tuple, x.tolist()))) == 3 and (pw.sort(x) == pw.arange(20)).all()
    out = pw.zeros(5)
    assert pw.random.default_rng(1).random(out=out) is out
    assert out.tolist() == pw.random.default_rng(1).random(5).tolist()


BAD = """
beta(0, 1); gamma(-1); exponential(-1); poisson(-1); poisson(np.nan); poisson(1e30); binomial(5, 1.5)
binomial(-1, 0.5); geometric(0); zipf(1); logseries(1); hypergeometric(2, 2, 5); triangular(0, 2, 1)
wald(1, 0); vonmises(0, -1); dirichlet([1, -1]); multinomial(3, [0.7, 0.7, 0]); negative_binomial(1, 0)
multivariate_normal([0, 0], [[1, 2], [2, 1]]); multivariate_hypergeometric([1, 2], 4)
"""


@pytest.mark.parametrize("call", [call.strip() for call in BAD.strip().replace("\n", ";").split(";")])
def test_bad_parameters(call):
    name, _, arguments = call.partition("(")
    method, arguments = getattr(pw.random.default_rng(0), name), eval(f"[{arguments[:-1]}]")
    with pytest.raises(ValueError, match=f"^{name}: "):
        method(*arguments)
    with pytest.raises(ValueError, match=f"^{name}: "):
        method(*map(pw.asarray, arguments)).numpy()
