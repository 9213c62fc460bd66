"""Gives a program the same weights and batches under PyTorch and under pywebgl.torch.

Each random call still runs, and then its values are replaced by the next ones of a seeded NumPy stream.
"""

import functools
import math

import numpy as np

_running = []


def outermost(function, afterwards):
    """Calls `afterwards(result, *arguments)` too, unless the caller is another such function.

    So what a package draws inside its own functions does not move the stream.
    """

    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        if _running:
            return function(*args, **kwargs)
        _running.append(function)
        try:
            result = function(*args, **kwargs)
            replacement = afterwards(result, *args, **kwargs)
            return result if replacement is None else replacement
        finally:
            _running.pop()

    return wrapper


def use_same_draws(torch, patch):
    stream, nn, data = np.random.default_rng(0), torch.nn, torch.utils.data

    def put(x, values):
        with torch.no_grad():
            x.copy_(torch.tensor(values))

    def uniform(x, a=0.0, b=1.0):
        put(x, np.asarray(stream.random(tuple(x.shape), np.float32) * np.float32(b - a) + np.float32(a)))

    def normal(x, mean=0.0, std=1.0):
        put(x, (stream.standard_normal(tuple(x.shape)) * std + mean).astype(np.float32))

    def by_fan_in(x):
        bound = math.prod(x.shape[1:] or x.shape) ** -0.5
        uniform(x, -bound, bound)

    def integers(x, *args, **kwargs):
        put(x, stream.integers(*args[:-1], size=tuple(x.shape), dtype=np.int64))

    def weights(_, layer, *args, **kwargs):
        for name, x in layer.named_parameters(recurse=False):
            if name.startswith(("weight", "bias")):
                by_fan_in(x)

    def shuffled(indices):
        return stream.permutation(sorted(indices)).tolist()

    def split(subsets, *args, **kwargs):
        order = iter(shuffled(at for subset in subsets for at in subset.indices))
        for subset in subsets:
            subset.indices = [next(order) for _ in subset.indices]

    layers = nn.Linear, nn.Conv1d, nn.Conv2d, nn.Embedding, nn.RNN, nn.GRU
    for owners, names, afterwards in [
        ([torch], "rand rand_like", lambda x, *args, **kwargs: uniform(x)),
        ([torch], "randn", lambda x, *args, **kwargs: normal(x)),
        ([torch], "randint", integers),
        ([nn.init, torch.Tensor], "uniform_", lambda _, *args, **kwargs: uniform(*args, **kwargs)),
        ([nn.init], "normal_", lambda _, *args, **kwargs: normal(*args, **kwargs)),
        ([nn.init], "kaiming_uniform_", lambda x, *args, **kwargs: by_fan_in(x)),
        (layers, "__init__ reset_parameters", weights),
        ([data], "random_split", split),
        ([data.RandomSampler], "__iter__", lambda indices, _: iter(shuffled(indices))),
    ]:
        for owner in owners:
            for name in names.split():
                patch.setattr(owner, name, outermost(getattr(owner, name), afterwards))
