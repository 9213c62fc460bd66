"""Attention and recurrent layers against PyTorch."""

import numpy as np
import pytest
from against_torch import assert_close, check, normal

import pywebgl as pw
from pywebgl import nn

pytestmark = pytest.mark.backends

QUERY, KEY, VALUE = normal(2, 4, 5, 6), normal(2, 4, 7, 6), normal(2, 4, 7, 3)
PADDING = np.arange(7) >= np.array([[7], [4]])
LATER = np.triu(np.ones((5, 5), bool), 1)


@pytest.mark.parametrize(
    ("options", "masks"),
    [
        ("is_causal=True, scale=0.3", []),
        ("*mask", [np.arange(7) < np.array([[0], [1], [3], [7], [7]])]),
        ("*mask", [normal(2, 1, 5, 7)]),
    ],
    ids=["causal", "a row fully masked", "float mask"],
)
def test_scaled_dot_product_attention(host, options, masks):
    source = f"lambda q, k, v, *mask: F.scaled_dot_product_attention(q, k, v, {options})"
    check(host, source, QUERY, KEY, VALUE, *masks)


def test_grouped_query_attention(host):
    source = "lambda *xs: F.scaled_dot_product_attention(*xs, enable_gqa=True)"
    check(host, source, QUERY, KEY[:, :2], VALUE[:, :2])


def test_self_attention(host):
    call = "lambda f, x, mask: f(x, x, x, attn_mask=mask)"
    check(host, "nn.MultiheadAttention(6, 2)", normal(5, 2, 6), LATER, call=call)


def test_cross_attention_with_every_option(host):
    layer = (
        "nn.MultiheadAttention(6, 2, add_bias_kv=True, add_zero_attn=True, kdim=4, vdim=3, batch_first=True)"
    )
    call = "lambda f, q, k, v, padding, mask: f(q, k, v, padding, True, mask, False)"
    inputs = (normal(2, 5, 6), normal(2, 7, 4), normal(2, 7, 3), PADDING, normal(4, 5, 7) > 1)
    check(host, layer, *inputs, call=call)


def test_attention_over_one_sequence(host):
    call = "lambda f, x, y, padding: f(x, y, y, padding)"
    layer = "nn.MultiheadAttention(6, 3, bias=False)"
    check(host, layer, normal(5, 6), normal(7, 6), PADDING[1], call=call, gradients=False)


def test_is_causal_needs_no_mask():
    layer, x = nn.MultiheadAttention(6, 2), pw.asarray(normal(5, 2, 6))
    assert_close(layer(x, x, x, is_causal=True)[0], layer(x, x, x, attn_mask=LATER)[0])


def test_transformer_encoder(host):
    layer = "nn.TransformerEncoderLayer(6, 2, 10, 0.0, batch_first=True)"
    call = "lambda f, x, padding: f(x, src_key_padding_mask=padding)"
    source = f"nn.TransformerEncoder({layer}, 2, nn.LayerNorm(6), False)"
    check(host, source, normal(2, 7, 6), PADDING, call=call, compiled=True)


@pytest.mark.slow
def test_transformer_decoder(host):
    source = (
        "nn.TransformerDecoder(nn.TransformerDecoderLayer(6, 2, 10, activation='gelu', norm_first=True), 1)"
    )
    call = "lambda f, x, memory, mask, padding: f(x, memory, mask, memory_key_padding_mask=padding)"
    check(host, f"{source}.eval()", normal(5, 2, 6), normal(7, 2, 6), LATER, PADDING, call=call)


@pytest.mark.parametrize(
    ("layer", "shapes"),
    [
        ("nn.LSTM(3, 5)", [(11, 2, 3)]),
        (
            "nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True, proj_size=4)",
            [(2, 3, 3), (4, 2, 4), (4, 2, 5)],
        ),
        ("nn.GRU(3, 5, 2, dropout=0.5, bidirectional=True).eval()", [(3, 2, 3), (4, 2, 5)]),
        ("nn.GRU(3, 5, bias=False, batch_first=True)", [(3, 3), (1, 5)]),
        ("nn.RNN(3, 5, nonlinearity='relu')", [(3, 2, 3)]),
        ("nn.LSTMCell(3, 5)", [(2, 3), (2, 5), (2, 5)]),
        ("nn.GRUCell(3, 5)", [(2, 3)]),
        ("nn.RNNCell(3, 5)", [(3,), (5,)]),
    ],
)
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_recurrent(host, layer, shapes):
    call = "lambda f, x, *state: f(x, state if len(state) == 2 else state[0] if state else None)"
    check(
        host, layer, *[normal(*shape, seed=at) for at, shape in enumerate(shapes)], call=call, compiled=True
    )


@pytest.mark.slow
def test_a_long_sequence_without_compile(host):
    check(host, "nn.LSTM(3, 5)", normal(70, 2, 3))
