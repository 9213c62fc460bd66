"""The settings that PyTorch shows for each layer."""

from typing import Any

_WINDOW = "kernel_size stride padding"
_BLOCKS = "kernel_size dilation padding stride"
_TABLE = "-num_embeddings -embedding_dim"
_RENORM = "max_norm?None norm_type?2 scale_grad_by_freq?False"

# "-name" shows only the value, "name!" quotes it, and "name?usual" leaves out the usual value.
SHOWN = {
    "Bilinear": "in1_features in2_features out_features bias",
    "CELU ELU": "alpha inplace?False",
    "ChannelShuffle": "groups",
    "Embedding": f"{_TABLE} padding_idx?None {_RENORM} sparse?False",
    "EmbeddingBag": f"{_TABLE} {_RENORM} mode! padding_idx?None",
    "Flatten": "start_dim end_dim",
    "Fold": f"output_size {_BLOCKS}",
    "GELU": "approximate!",
    "GLU LogSoftmax Softmax Softmin": "dim",
    "GroupNorm": "-num_groups -num_channels eps affine bias",
    "Hardshrink Softshrink": "-lambd",
    "Hardtanh": "min_val max_val inplace?False",
    "LayerNorm": "-normalized_shape eps elementwise_affine bias",
    "LeakyReLU": "negative_slope inplace?False",
    "Linear": "in_features out_features bias",
    "LocalResponseNorm": "-size alpha beta k",
    "Mish ReLU ReLU6 SELU SiLU": "inplace?False",
    "PReLU": "num_parameters",
    "PixelShuffle": "upscale_factor",
    "PixelUnshuffle": "downscale_factor",
    "RMSNorm": "-normalized_shape eps elementwise_affine",
    "RNNCell": "-input_size -hidden_size bias?True nonlinearity?tanh",
    "RReLU": "lower upper inplace?False",
    "Softplus": "beta threshold",
    "Threshold": "threshold value inplace?False",
    "Unflatten": "dim unflattened_size",
    "Unfold": _BLOCKS,
    "Upsample": "scale_factor?None size?None mode!",
    "_AdaptiveAvgPool _AdaptiveMaxPool": "output_size",
    "_AvgPool _MaxUnpool": _WINDOW,
    "_Cell": "-input_size -hidden_size bias?True",
    "_ChannelNorm": "-num_features eps momentum affine bias track_running_stats",
    "_ConstantPad": "padding value",
    "_Dropout": "p inplace",
    "_Filters": "-in_channels -out_channels kernel_size stride padding?0 dilation?1 output_padding?0 "
    "groups?1 bias?True padding_mode?zeros",
    "_LPPool": "norm_type kernel_size stride ceil_mode",
    "_Layers": "-input_size -hidden_size proj_size?0 num_layers?1 bias?True batch_first?False dropout?0 "
    "bidirectional?False",
    "_MaxPool": f"{_WINDOW} dilation ceil_mode",
    "_Pad": "-padding",
    "Layer": "",
}
FORMS = {name: form for names, form in SHOWN.items() for name in names.split()}


def settings_of(layer: Any, form: str) -> str:
    shown = []
    for field in form.split():
        label, _, usual = field.partition("?")
        name = label.strip("-!")
        value = getattr(layer, name)
        if name == "bias" and not isinstance(value, int):
            value = value is not None
        if name == "scale_factor" and value is not None:
            value = tuple(map(float, value)) if isinstance(value, (tuple, list)) else float(value)
        texts = {str(x).removesuffix(".0") for x in (value if isinstance(value, tuple) else [value])}
        if texts != {usual}:
            text = repr(value) if label.endswith("!") else str(value)
            shown.append(text if label.startswith("-") else f"{name}={text}")
    return ", ".join(shown)
