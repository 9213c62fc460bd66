"""The layers, under the paths that PyTorch has for them, such as `torch.nn.modules.batchnorm`."""

import sys as _sys
from importlib.machinery import ModuleSpec as _ModuleSpec
from importlib.util import module_from_spec as _module_from_spec
from typing import Any as _Any

from .... import nn as _nn
from ....nn._layers import convolution as _convolution
from ....nn._layers import dropout as _dropout
from ....nn._layers import losses as _losses
from ....nn._layers import normalization as _normalization
from ....nn._layers import pooling as _pooling
from ....nn._layers import recurrent as _recurrent
from . import utils as utils
from ._layers import counterpart as _counterpart
from .module import Module as Module

# PyTorch's files, and the files of `pywebgl.nn._layers` that have their classes.
_FILES = {
    "activation": "activations attention",
    "adaptive": "adaptive",
    "batchnorm": "normalization lazy",
    "channelshuffle": "reshaping",
    "container": "containers",
    "conv": "convolution lazy",
    "distance": "pairs",
    "dropout": "dropout",
    "flatten": "reshaping",
    "fold": "reshaping",
    "instancenorm": "normalization lazy",
    "linear": "linear pairs lazy",
    "loss": "losses",
    "normalization": "normalization",
    "padding": "padding",
    "pixelshuffle": "reshaping",
    "pooling": "pooling",
    "rnn": "recurrent",
    "sparse": "embedding",
    "transformer": "transformer attention",
    "upsampling": "reshaping",
}
_BASES = {
    "RNNBase": _recurrent._Layers,
    "RNNCellBase": _recurrent._Cell,
    "_AdaptiveAvgPoolNd": _pooling._AdaptiveAvgPool,
    "_AdaptiveMaxPoolNd": _pooling._AdaptiveMaxPool,
    "_AvgPoolNd": _pooling._AvgPool,
    "_BatchNorm": _normalization._BatchNorm,
    "_ConvNd": _convolution._Filters,
    "_ConvTransposeNd": _convolution._ConvTranspose,
    "_DropoutNd": _dropout._Dropout,
    "_InstanceNorm": _normalization._InstanceNorm,
    "_Loss": _losses._Loss,
    "_MaxPoolNd": _pooling._MaxPool,
    "_NormBase": _normalization._ChannelNorm,
    "_WeightedLoss": _losses._WeightedLoss,
}
_LAYERS = _BASES | {
    name: layer
    for name in dir(_nn)
    if isinstance(layer := getattr(_nn, name), type) and layer.__module__.startswith("pywebgl.nn._layers.")
}
globals().update({name: _counterpart(layer) for name, layer in _LAYERS.items()})

__all__ = sorted(["Module", "SyncBatchNorm", *(name for name in _LAYERS if not name.startswith("_"))])

for _path, _sources in _FILES.items():
    _file = _module_from_spec(_ModuleSpec(f"{__name__}.{_path}", None))
    for _name, _layer in _LAYERS.items():
        if _layer.__module__.rpartition(".")[2] in _sources.split():
            setattr(_file, _name, globals()[_name])
    globals()[_path] = _sys.modules[_file.__name__] = _file

_BatchNormBase: _Any = _counterpart(_normalization._BatchNorm)


class SyncBatchNorm(_BatchNormBase):
    """Batch normalisation of any rank. With one process, there is nothing to synchronise."""

    def __init__(self, *args: _Any, process_group: _Any = None, **kwargs: _Any) -> None:
        super().__init__(*args[:5], *args[6:], **kwargs)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: _Any = None) -> Module:
        return module


globals()["batchnorm"].SyncBatchNorm = SyncBatchNorm
