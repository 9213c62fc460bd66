"""What the architectures share."""

import functools
from collections.abc import Callable

import pywebgl as pw

from ... import nn
from ..._arrays import Array
from ...nn import functional as F
from .._config import Config
from .._weights import Weights

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "gelu": F.gelu,
    "relu": F.relu,
    **dict.fromkeys(("silu", "swish"), F.silu),
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), functools.partial(F.gelu, approximate="tanh")),
}


class Model(nn.Module):
    prefix = ""  # which a checkpoint may or may not put before its names
    unused = ""  # a pattern for the tensors of a checkpoint that are not needed
    vocabulary: int
    context: int  # the most tokens that it can read

    def __init__(self, config: Config, weights: Weights) -> None:
        pass

    def rename(self, name: str) -> str:
        return name.removeprefix(self.prefix)


class LanguageModel(Model):
    """`forward(ids, cache)` takes (1, T) tokens that follow those in the cache, and gives their states."""

    chunk = 32  # how many tokens of a prompt are read at once
    cache_shape: tuple[int, int, int]  # layers, key heads, and the size of a head

    def add_token_tables(self, weights: Weights, name: str, head: str, width: int, tied: bool) -> None:
        # Beside the error of four bits, that of a cache of half the size is lost.
        self.cache_dtype = pw.float16 if weights.dtype == "q4" else pw.float32
        self.embedding = weights.table(name, self.vocabulary, width)
        self.head = self.embedding if tied else weights.table(head, self.vocabulary, width)

    def logits(self, states: Array) -> Array:
        """Each token's score as the next one."""
        return F.linear(states, self.head.weight)

    def new_cache(self) -> nn.KeyValueCache:
        return nn.KeyValueCache(*self.cache_shape, dtype=self.cache_dtype)

    def positions(self, cache: nn.KeyValueCache, count: int) -> Array:
        """Rows for a table of positions. Only a chunk's padding can lie past its end."""
        return pw.minimum(cache.positions(count), self.context - 1)


def activation(config: Config, key: str, default: str) -> Callable[[Array], Array]:
    return _ACTIVATIONS[config.one_of(key, _ACTIVATIONS, default)]


def head_size(config: Config, width: int, heads: int) -> int:
    if width % heads:
        raise ValueError(f"{config.name}: a width of {width} cannot be divided among {heads} heads")
    return width // heads


def split_heads(x: Array, size: int, *counts: int) -> list[Array]:
    """(B, T, features) as one (B, heads, T, size) for each count of heads."""
    heads = x.reshape(*x.shape[:2], -1, size).transpose(0, 2, 1, 3)
    return [heads[:, sum(counts[:at]) : sum(counts[: at + 1])] for at in range(len(counts))]


def join_heads(x: Array) -> Array:
    return x.transpose(0, 2, 1, 3).reshape(x.shape[0], x.shape[2], -1)
