"""How one sample of a layer is run. The same code drives PyTorch and pywebgl.torch."""

import operator
from typing import Any, NamedTuple

import numpy as np
from op_db_calls import Data, Named, plain


class Built(NamedTuple):
    """An argument that is made by calling something in the `torch` namespace."""

    name: str
    arguments: tuple


class Sample(NamedTuple):
    name: str
    label: str
    dtype: str
    training: bool
    constructor: tuple  # arguments and keywords
    forward: tuple
    state: dict | None = None
    expected: Any = None


def _built(torch, item, inputs):
    if isinstance(item, Named):
        return operator.attrgetter(item.name)(torch)
    if isinstance(item, Built):
        return operator.attrgetter(item.name)(torch)(*_built(torch, item.arguments, inputs))
    if isinstance(item, Data):
        tensor = torch.tensor(item.values)
        if item.requires_grad and inputs is not None:
            inputs.append(tensor.requires_grad_())
        return tensor
    if isinstance(item, dict):
        return {key: _built(torch, value, inputs) for key, value in item.items()}
    return type(item)(_built(torch, x, inputs) for x in item) if isinstance(item, (list, tuple)) else item


def _tensors(item):
    if isinstance(item, (tuple, list)):
        return [x for part in item for x in _tensors(part)]
    return [] if item is None else [item]


def layer_of(torch, sample):
    arguments, keywords = _built(torch, sample.constructor, None)
    layer = getattr(torch.nn, sample.name)(*arguments, **keywords)
    return layer.to(getattr(torch, sample.dtype)).train(sample.training)


def call(torch, layer, sample, inputs=None):
    arguments, keywords = _built(torch, sample.forward, inputs)
    if getattr(layer, "inplace", False):
        arguments = [x.clone() for x in arguments]
    return _tensors(layer(*arguments, **keywords))


def run(torch, sample):
    """All that is compared, by name: the printed form, results, gradients, and the state afterwards."""
    layer, inputs = layer_of(torch, sample), []
    if sample.name.startswith("Lazy"):
        call(torch, layer, sample)
    layer.load_state_dict({key: torch.tensor(values) for key, values in sample.state.items()})
    for part in layer.modules():  # random masks cannot be compared
        if isinstance(part, torch.nn.Dropout):
            part.p = 0.0
        elif isinstance(getattr(part, "dropout", None), float):
            part.dropout = 0.0
    results = call(torch, layer, sample, inputs)
    found = {"repr": repr(layer), "keys": list(layer.state_dict())}
    found |= {f"result {at}": x for at, x in enumerate(results)}
    found |= {f"state {key}": x for key, x in layer.state_dict().items()}
    sources = {f"input {at}": x for at, x in enumerate(inputs)} | dict(layer.named_parameters())
    tracked = [y for y in results if y.requires_grad]
    if tracked:
        random = np.random.default_rng(0)
        seeds = [torch.tensor(np.array(random.uniform(-1, 1, tuple(y.shape)))).to(y.dtype) for y in tracked]
        slopes = torch.autograd.grad(tracked, list(sources.values()), seeds, allow_unused=True)
        for (key, x), slope in zip(sources.items(), slopes, strict=True):
            found[f"gradient of {key}"] = torch.zeros_like(x) if slope is None else slope
    return {key: plain(torch, x) for key, x in found.items()}
