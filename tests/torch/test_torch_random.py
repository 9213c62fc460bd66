"""Random tensors have PyTorch's distributions, and seeds and generators repeat them."""

import copy

import numpy as np
import pytest

from pywebgl import torch

COUNT = 20000

SAMPLES = """
torch.rand(n)
torch.rand_like(x, dtype=torch.float64)
torch.randn(n)
torch.randn_like(x).half().float()
torch.randn(n, dtype=torch.complex64).abs()
torch.randint(3, 9, (n,))
torch.randint(high=5, size=(n,), dtype=torch.uint8)
torch.randint_like(x, -2, 2)
torch.normal(2.0, 3.0, (n,))
torch.normal(x + 1, x + 2)
torch.bernoulli(x + 0.3)
torch.poisson(x + 4)
torch.binomial(x + 10, x + 0.3)
torch.multinomial(weights, n, True)
torch.multinomial(weights.expand(n, 4), 1)
torch.multinomial(weights.expand(n // 2, 4), 2, replacement=True)
weights.expand(n, 4).multinomial(2)[:, 1]
x.uniform_(-1, 3)
x.uniform_(**{"from": 1, "to": 3})
x.normal_(1, std=2)
x.log_normal_(0.5, 0.3)
x.exponential_(2)
x.cauchy_(1, 2)
x.geometric_(0.3)
x.bernoulli_(0.2)
x.bool().bernoulli_(x + 0.7).long()
x.random_(5)
x.long().random_(-3, to=2)
x.random_()
x.byte().random_()
x.long().random_()
""".strip().splitlines()


def drawn(torch, text):
    torch.manual_seed(0)
    names = {"torch": torch, "n": COUNT, "x": torch.zeros(COUNT), "weights": torch.tensor([1.0, 0, 5, 2])}
    return eval(text, names).numpy()


@pytest.mark.parametrize("text", SAMPLES)
def test_distributions(text):
    import torch as real

    actual, expected = drawn(torch, text), drawn(real, text)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    # Kolmogorov and Smirnov's distance. Samples of one distribution exceed this once in a million times.
    points = np.concatenate([actual, expected], None)
    below = [np.searchsorted(np.sort(x, None), points, "right") for x in (actual, expected)]
    assert abs(below[0] - below[1]).max() / COUNT < 2.7 * (2 / COUNT) ** 0.5


@pytest.mark.backends
@pytest.mark.one_driver
def test_permutations_and_choices():
    torch.manual_seed(1)
    order = torch.randperm(50).tolist()
    assert sorted(order) == list(range(50)) != order
    weights = torch.tensor([[1.0, 0, 5, 2], [0, 3, 1, 1]])
    assert [sorted(row) for row in weights.multinomial(3).tolist()] == [[0, 2, 3], [1, 2, 3]]
    assert [set(row) for row in weights.multinomial(200, True).tolist()] == [{0, 2, 3}, {1, 2, 3}]


@pytest.mark.parametrize("weights", [[1.0, -1], [0.0, 0], [1, np.nan], [1, np.inf]])
def test_bad_weights_raise_at_the_read(weights):
    with pytest.raises(RuntimeError, match="multinomial: the weights"):
        torch.multinomial(torch.tensor(weights), 1).item()


def test_seeds_and_states():
    assert torch.manual_seed(-5) is torch.default_generator
    assert torch.initial_seed() == 2**64 - 5
    first, state, second = torch.rand(3).tolist(), torch.get_rng_state(), torch.rand(3).tolist()
    torch.set_rng_state(state)
    with torch.random.fork_rng():
        assert torch.rand(3).tolist() == second != first
    assert torch.rand(3).tolist() == second
    assert torch.seed() == torch.initial_seed() != 2**64 - 5
    torch.manual_seed(-5)
    assert torch.rand(3).tolist() == first


def test_a_generator_has_a_stream_of_its_own():
    torch.manual_seed(3)
    expected = torch.randn(4).tolist()
    torch.manual_seed(3)
    generator = torch.Generator().manual_seed(3)
    twin = copy.deepcopy(generator)
    assert torch.randn(4, generator=generator).tolist() == expected
    assert torch.empty(4).normal_(generator=twin).tolist() == expected
    assert torch.randn(4).tolist() == expected
