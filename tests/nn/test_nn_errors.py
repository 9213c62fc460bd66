"""Bad arguments are refused by name, with the shapes that caused it."""

import re

import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

X = pw.zeros

# Each call, by the start of its message.
REFUSALS = {
    ValueError: {
        "conv2d: the weight (4, 3, 3, 3) with groups=1 takes 3 channels, but the input (1, 5,": lambda: (
            nn.Conv2d(3, 4, 3)(X((1, 5, 8, 8)))
        ),
        "conv2d: the window (3, 3) with dilation (4, 4) does not fit": lambda: nn.Conv2d(3, 4, 3, dilation=4)(
            X((3, 8, 8))
        ),
        "conv2d: the input must be (N, C, H, W) or (C, H, W), not (8, 8)": lambda: nn.Conv2d(3, 4, 3)(
            X((8, 8))
        ),
        "Conv2d: 3 input and 4 output channels cannot form 2 groups": lambda: nn.Conv2d(3, 4, 3, groups=2),
        "Conv2d: padding='same' needs a stride of 1": lambda: nn.Conv2d(3, 4, 3, 2, "same"),
        "Conv2d: kernel_size (3, 3, 3)": lambda: nn.Conv2d(3, 4, (3, 3, 3)),
        "Conv1d: stride must be at least 1": lambda: nn.Conv1d(3, 4, 3, stride=0),
        "Conv1d: padding must be at least 0": lambda: nn.Conv1d(3, 4, 3, padding=-1),
        "conv1d: the bias has the shape (3,), but (2,)": lambda: F.conv1d(X((1, 1, 5)), X((2, 1, 3)), X(3)),
        "conv_transpose1d: output_padding (2,)": lambda: nn.ConvTranspose1d(1, 1, 3, 2, 0, 2)(X((1, 5))),
        "MaxPool2d: padding (2, 2) is more than half": lambda: nn.MaxPool2d(2, padding=2),
        "adaptive_avg_pool1d: there is nothing to pool": lambda: F.adaptive_avg_pool1d(X((1, 1, 0)), 2),
        "linear: the input (2, 5) does not match the weight (4, 3)": lambda: nn.Linear(3, 4)(X((2, 5))),
        "Linear: the shape (-4, 3)": lambda: nn.Linear(3, -4),
        "BatchNorm2d: the input must be (N, 3, H, W), not (2, 4, 5, 5)": lambda: nn.BatchNorm2d(3)(
            X((2, 4, 5, 5))
        ),
        "batch_norm: one value for each channel": lambda: nn.BatchNorm1d(3)(X((1, 3))),
        "layer_norm: the input (3, 4) does not end with": lambda: nn.LayerNorm(3)(X((3, 4))),
        "prelu: the weight (3,)": lambda: nn.PReLU(3)(X((2, 4))),
        "Dropout: p must be between 0 and 1": lambda: nn.Dropout(1.5),
        "mse_loss: the target has the shape (4,), but (4, 1)": lambda: F.mse_loss(X((4, 1)), X(4)),
        "l1_loss: reduction must be one of": lambda: F.l1_loss(X(4), X(4), reduction="avg"),
        "cross_entropy: the target has the shape (2,), but (4,)": lambda: F.cross_entropy(X((4, 3)), [0, 1]),
        "interpolate: give either size or scale_factor": lambda: F.interpolate(X((1, 1, 4, 4))),
        "interpolate: bilinear needs an input of 4 axes": lambda: F.interpolate(
            X((3, 4, 4)), 2, mode="bilinear"
        ),
        "pad: (3, 0) is too much for the shape (1, 1, 3)": lambda: F.pad(X((1, 1, 3)), (3, 0), "reflect"),
        "MultiheadAttention: embed_dim 6 cannot be split into 4 heads": lambda: nn.MultiheadAttention(6, 4),
        "MultiheadAttention: key_padding_mask has the shape (3, 1), but (1, 3)": lambda: (
            nn.MultiheadAttention(2, 1)(*[X((3, 1, 2))] * 3, X((3, 1)))
        ),
        "GRU: the input (4, 1, 5)": lambda: nn.GRU(2, 3)(X((4, 1, 5))),
        "conv1d: the window, with its": lambda: F.conv1d(X((1, 1, 5)), X((2, 1, 3)), padding=2**30),
    },
    TypeError: {
        "Conv1d: kernel_size must be an integer": lambda: nn.Conv1d(3, 4, 2.5),
        "embedding: the input must hold integers": lambda: nn.Embedding(3, 2)(X(2)),
        "cross_entropy: the target must hold integers": lambda: F.cross_entropy(X((4, 3)), X(4)),
        "LSTM: the state must be a pair (h, c)": lambda: nn.LSTM(2, 3)(X((4, 1, 2)), X((1, 1, 3))),
        "Linear: 'bias' must be a Parameter": lambda: setattr(nn.Linear(1, 1), "bias", X(1)),
        "Parameter: int64 has no gradient": lambda: nn.Parameter([1, 2]),
    },
    MemoryError: {
        "conv1d: the shape": lambda: F.conv1d(X((1, 1, 5)), X((2, 1, 3)), padding=2**29),
        "interpolate: the shape": lambda: F.interpolate(X((1, 1, 4, 4)), scale_factor=1e6),
    },
    NotImplementedError: {
        "Module: this module has no forward method": lambda: nn.Module()(1),
    },
}


@pytest.mark.parametrize(
    ("error", "message"), [(error, text) for error in REFUSALS for text in REFUSALS[error]]
)
def test_refusal(error, message):
    with pytest.raises(error, match="^" + re.escape(message)):
        REFUSALS[error][message]()
