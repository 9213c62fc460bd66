"""What the distributions share."""

import math
import numbers
from functools import cached_property as lazy_property
from typing import Any

from ... import torch
from .._core.tensor import Tensor

__all__ = ["broadcast_all", "clamp_probs", "lazy_property", "logits_to_probs", "probs_to_logits"]

EULER, LOG_ROOT_TAU = 0.5772156649015329, math.log(math.tau) / 2


def broadcast_all(*values: Any) -> Any:
    """Tensors of one shape, from tensors and numbers."""
    like = next((x for x in values if isinstance(x, Tensor)), None)
    dtype = like.dtype if like is not None and like.is_floating_point() else torch.get_default_dtype()
    for x in values:
        if not isinstance(x, (Tensor, numbers.Real)):
            raise ValueError(f"the parameters must be tensors or numbers, not a {type(x).__name__}")
    tensors = [x if isinstance(x, Tensor) else torch.tensor(x, dtype=dtype) for x in values]
    shape = torch.broadcast_shapes(*[x.shape for x in tensors])
    return tuple([x if x.shape == shape else x.expand(shape) for x in tensors])


def clamp_probs(probs: Any) -> Any:
    eps = torch.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Any, is_binary: bool = False) -> Any:
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Any, is_binary: bool = False) -> Any:
    probs = clamp_probs(probs)
    return probs.log() - (-probs).log1p() if is_binary else probs.log()


def softplus(x: Any) -> Any:
    return torch.logaddexp(x, x.new_zeros(()))


def sum_rightmost(x: Any, count: int) -> Any:
    return x.flatten(-count).sum(-1) if count else x


def float_type(x: Any) -> Any:
    return x.dtype if x.is_floating_point() else torch.get_default_dtype()
