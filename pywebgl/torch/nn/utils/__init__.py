"""`pywebgl.nn.utils` for tensors."""

from typing import Any as _Any

from ....nn.utils import _collections
from ..._core.calls import run as _run
from . import parametrizations as parametrizations
from . import parametrize as parametrize
from . import rnn as rnn
from ._by_hooks import remove_spectral_norm as remove_spectral_norm
from ._by_hooks import remove_weight_norm as remove_weight_norm
from ._by_hooks import spectral_norm as spectral_norm
from ._by_hooks import weight_norm as weight_norm
from .clip_grad import clip_grad_norm as clip_grad_norm
from .clip_grad import clip_grad_norm_ as clip_grad_norm_
from .clip_grad import clip_grad_value_ as clip_grad_value_
from .clip_grad import clip_grads_with_norm_ as clip_grads_with_norm_
from .clip_grad import get_total_norm as get_total_norm


def parameters_to_vector(parameters: _Any) -> _Any:
    return _run("cat", _collections.parameters_to_vector, (list(parameters),))


def vector_to_parameters(vec: _Any, parameters: _Any) -> None:
    _run(
        "vector_to_parameters",
        _collections.vector_to_parameters,
        (vec, list(parameters)),
        differentiable=False,
    )


def skip_init(module_cls: _Any, *args: _Any, **kwargs: _Any) -> _Any:
    """Initial values cost nothing until they are used, so this only makes the module."""
    return module_cls(*args, **kwargs)
