"""Clipping the gradients that parameters hold."""

from typing import Any

from ....nn.utils import _collections
from ..._core.calls import run
from ..._core.tensor import Tensor


def _listed(tensors: Any) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _on_gradients(function: Any, parameters: Any, *args: Any) -> Any:
    grads = [grad for x in _listed(parameters) if (grad := x.grad) is not None]
    return run(function.__name__, function, (grads, *args), differentiable=False)


def get_total_norm(
    tensors: Any, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: Any = None
) -> Any:
    args = _listed(tensors), norm_type, error_if_nonfinite
    return run("get_total_norm", _collections.get_total_norm, args, differentiable=False)


def clip_grads_with_norm_(parameters: Any, max_norm: float, total_norm: Tensor, foreach: Any = None) -> None:
    _on_gradients(_collections.scale_to_norm, parameters, max_norm, total_norm)


def clip_grad_norm_(
    parameters: Any,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: Any = None,
) -> Any:
    return _on_gradients(_collections.clip_grad_norm_, parameters, max_norm, norm_type, error_if_nonfinite)


def clip_grad_value_(parameters: Any, clip_value: float, foreach: Any = None) -> None:
    _on_gradients(_collections.clip_grad_value_, parameters, clip_value)


clip_grad_norm = clip_grad_norm_
