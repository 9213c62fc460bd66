"""Turns PyTorch's database of layers into plain data: each sample, with what PyTorch makes of it."""

import functools
import warnings

import numpy as np
import torch
from module_db_calls import Built, Sample, call, layer_of, run
from op_db_calls import Data, Named


@functools.cache
def database():
    from torch.testing._internal.common_modules import module_db

    return {entry.module_cls.__name__: entry for entry in module_db}


def _others(dtype):
    """Samples of the classes that the database leaves out: (name, constructor's arguments, inputs)."""

    def x(*shape):
        return torch.randn(*shape, dtype=dtype, requires_grad=True)

    ids, bags = torch.tensor([1, 2, 4, 2, 0, 3]), torch.tensor([0, 2, 2])
    for rank in (1, 2, 3):
        image = x(2, 4, *[5] * rank)
        pooled, indices = getattr(torch.nn, f"MaxPool{rank}d")(2, return_indices=True)(image.detach())
        yield f"MaxUnpool{rank}d", (3, 2), (pooled.requires_grad_(), indices)
        yield f"MaxUnpool{rank}d", (2,), (pooled, indices, image.shape)
        yield f"LazyBatchNorm{rank}d", (), (image,)
        yield f"LazyInstanceNorm{rank}d", (), (image,)
        yield f"Dropout{rank}d", (0.0,), (image,)
    for mode in ("sum", "mean", "max"):
        yield "EmbeddingBag", (5, 3, None, 2.0, False, mode), (ids, bags)
        yield "EmbeddingBag", (5, 3, 1.0, 2.0, False, mode, False, None, False, 2), (ids.view(2, 3),)
    for name in ("Dropout", "AlphaDropout", "FeatureAlphaDropout"):
        yield name, (0.0,), (x(2, 3, 4),)
    yield "Identity", (), (x(2, 3),)
    yield "Flatten", (), (x(2, 3, 4),)
    yield "Hardsigmoid", (), (torch.randn(9, requires_grad=True),)  # in float64 its slope is still a float32
    yield "AdaptiveLogSoftmaxWithLoss", (16, 6, [2, 4], 2.0, True), (x(6, 16), ids)
    yield "ChannelShuffle", (2,), (x(2, 6, 3),)
    yield "CosineSimilarity", (), (x(3, 4), x(3, 4))
    yield "Fold", ((4, 5), 2, 1, 1, 2), (x(2, 8, 9),)
    yield "LazyLinear", (3,), (x(2, 5),)
    yield "PairwiseDistance", (3.0,), (x(3, 4), x(3, 4))
    yield "PixelShuffle", (2,), (x(1, 8, 2, 3),)
    yield "PixelUnshuffle", (2,), (x(1, 2, 4, 6),)
    yield "RReLU", (0.25, 0.25), (x(3, 4),)
    yield "SyncBatchNorm", (3,), (x(4, 3, 2),)
    yield "TransformerDecoder", (torch.nn.TransformerDecoderLayer(4, 2, 8), 2), (x(3, 2, 4), x(5, 2, 4))
    yield "TripletMarginLoss", (0.5, 1.0, 1e-6, True), (x(5, 4), x(5, 4), x(5, 4))
    yield "TripletMarginWithDistanceLoss", (), (x(5, 4), x(5, 4), x(5, 4))
    yield "Unflatten", (1, (2, 3)), (x(2, 6),)
    yield "Unfold", ((2, 3), 2, 1, 2), (x(2, 3, 6, 7),)
    yield "Upsample", (None, 2, "bilinear"), (x(1, 2, 3, 4),)
    yield "UpsamplingBilinear2d", ((5, 6),), (x(1, 2, 3, 4),)
    yield "UpsamplingNearest2d", (None, 2), (x(1, 2, 3, 4),)


def names():
    return sorted({*database(), *(name for name, _, _ in _others(torch.float32))})


def _encoded(item):
    if isinstance(item, torch.Tensor):
        return Data(np.array(item.detach().numpy()), item.requires_grad)
    if isinstance(item, torch.nn.utils.rnn.PackedSequence):
        return Built("nn.utils.rnn.PackedSequence", _encoded(tuple(item)))
    if isinstance(item, (torch.nn.TransformerEncoderLayer, torch.nn.TransformerDecoderLayer)):
        attention = item.self_attn
        sizes = attention.embed_dim, attention.num_heads, item.linear1.out_features
        options = item.norm1.eps, attention.batch_first, item.norm_first, item.linear1.bias is not None
        return Built(f"nn.{type(item).__name__}", (*sizes, 0.0, _encoded(item.activation), *options))
    if isinstance(item, torch.dtype):
        return Named(str(item).removeprefix("torch."))
    if isinstance(item, dict):
        return {key: _encoded(value) for key, value in item.items()}
    if isinstance(item, (list, tuple)):
        return (list if isinstance(item, list) else tuple)(map(_encoded, item))
    if callable(item):
        return Named(f"nn.functional.{item.__name__}")
    return "cpu" if isinstance(item, torch.device) else item


def _inputs(name, dtype, training):
    if name not in database():
        return [((given, {}), (inputs, {})) for own, given, inputs in _others(dtype) if own == name]
    entry = database()[name]
    found = entry.module_inputs_func(entry, "cpu", dtype, True, training)
    return [
        tuple((part.args, part.kwargs) for part in (sample.constructor_input, sample.forward_input))
        for sample in found
    ]


def _completed(sample):
    """With PyTorch's initial weights, and noise so that no scale is 1 and no shift 0."""
    layer = layer_of(torch, sample)
    if sample.name.startswith("Lazy"):
        call(torch, layer, sample)
    for parameter in layer.parameters():
        parameter.data += torch.randn_like(parameter) / 10
    sample = sample._replace(state={key: np.array(x.numpy()) for key, x in layer.state_dict().items()})
    try:
        return sample._replace(expected=run(torch, sample))
    except RuntimeError as error:
        if "differentiable with respect to" not in str(error):
            raise
    arguments, keywords = sample.forward  # a target
    arguments = [arguments[0], *(x._replace(requires_grad=False) for x in arguments[1:])]
    sample = sample._replace(forward=(arguments, keywords))
    return sample._replace(expected=run(torch, sample))


def cases(name, most=None, types=("float32", "float64")):
    """The samples of a class. `most` caps those of each type and mode; they are evenly spaced."""
    found = []
    differs = name in database() and database()[name].train_and_eval_differ
    with warnings.catch_warnings(), torch.random.fork_rng([]):
        warnings.simplefilter("ignore")
        for dtype in types:
            for training in (True, False) if differs else (True,):
                torch.manual_seed(0)
                given = _inputs(name, getattr(torch, dtype), training)
                count = min(most or len(given), len(given))
                for at in (np.arange(1, count + 1) * len(given) // count - 1).tolist():
                    label = f"{name} {dtype} {'train' if training else 'eval'} #{at}"
                    found.append(_completed(Sample(name, label, dtype, training, *_encoded(given[at]))))
    return found
