"""`nn.utils`, lazy layers and random layers on arrays. tests/torch compares their formulas with PyTorch's."""

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim
from pywebgl.nn.utils import rnn


def test_clipping_scales_the_gradients_in_place():
    grads = {"a": pw.asarray([3.0, 0.0]), "b": [pw.asarray(4.0), None]}
    assert nn.utils.clip_grad_norm_(grads, 1.0).item() == 5
    np.testing.assert_allclose([*grads["a"].numpy(), grads["b"][0].item()], [0.6, 0, 0.8], rtol=1e-5)
    with pytest.raises(TypeError, match="not the parameters"):
        nn.utils.clip_grad_norm_(nn.Linear(2, 2).parameters(), 1.0)


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_packed_batch_gives_what_each_sequence_gives_alone():
    layer = nn.GRU(2, 3, bidirectional=True)
    sequences = [pw.random.normal(size=(length, 2)) for length in (2, 3, 1)]
    packed, state = layer(rnn.pack_sequence(sequences, enforce_sorted=False))
    for at, output in enumerate(rnn.unpack_sequence(packed)):
        for found, alone in zip((output, state[:, at]), layer(sequences[at]), strict=True):
            np.testing.assert_allclose(found.numpy(), alone.numpy(), atol=1e-5)


def test_normalised_weights_train_under_compile():
    layer = nn.utils.spectral_norm(nn.utils.weight_norm(nn.Linear(3, 2)), "weight")
    x, optimiser = pw.ones((4, 3)), optim.SGD(layer.parameters(), lr=0.05)

    @pw.compile
    def step():
        loss, grads = pw.value_and_grad(lambda layer: pw.mean(layer(x) ** 2))(layer)
        nn.utils.clip_grad_norm_(grads, 1.0)
        optimiser.step(grads)
        return loss

    losses = [step().item() for _ in range(20)]
    assert losses[-1] < losses[0] / 2
    np.testing.assert_allclose(np.linalg.norm(layer.weight.numpy(), 2), 1, rtol=0.05)


def test_a_lazy_layer_is_sized_by_its_first_call_or_by_loading():
    called, loaded, x = nn.LazyConv1d(2, 3), nn.LazyConv1d(2, 3), pw.ones((1, 4, 5))
    with pytest.raises(RuntimeError, match="called once before"):
        pw.grad(lambda layer: pw.sum(layer(x)))(called)
    y = called(x)
    loaded.load_state_dict(called.state_dict())
    assert (type(called), type(loaded), loaded.in_channels) == (nn.Conv1d, nn.Conv1d, 4)
    np.testing.assert_array_equal(loaded(x).numpy(), y.numpy())


def test_the_random_layers_have_their_distributions():
    pw.random.seed(0)
    x = pw.random.normal(size=(200, 100, 2))
    for layer in (nn.AlphaDropout(0.3), nn.FeatureAlphaDropout(0.3)):
        y = layer(x).numpy()
        np.testing.assert_allclose(
            [y.mean(), y.std(), (y == np.median(y[y < -0.5])).mean()], [0, 1, 0.3], atol=0.03
        )
    slopes = -nn.RReLU(0.2, 0.6)(-pw.ones(9999)).numpy()
    np.testing.assert_allclose([slopes.min(), slopes.mean(), slopes.max()], [0.2, 0.4, 0.6], atol=0.01)
    shares = np.array([0.1, 0.2, 0.7], np.float32)
    chosen = F.gumbel_softmax(np.tile(np.log(shares), (9999, 1)), hard=True).numpy()
    np.testing.assert_allclose(chosen.mean(0), shares, atol=0.02)
