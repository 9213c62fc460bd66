"""`pywebgl.nn.init` for tensors."""

import contextlib as _contextlib
import functools as _functools
from collections.abc import Callable as _Callable
from typing import Any as _Any

from ..._random import shared_stream as _shared
from ...nn import _initialisers
from ...nn import init as _init
from .._core.calls import run as _run
from .._core.tensor import Tensor as _Tensor
from .parameter import is_lazy as _is_lazy

__all__ = list(_init.__all__)

calculate_gain = _init.calculate_gain


@_contextlib.contextmanager
def _drawing_from(stream: _Any) -> _Any:
    """The initialisers use the shared stream, so it stands in for another."""
    before = list(_shared.position())
    _shared.move_to(stream.position())
    try:
        yield
    finally:
        after = _shared.position()
        _shared.move_to(before)
        stream.move_to(after)


def _filling(fill: _Callable[..., _Any]) -> _Callable[..., _Tensor]:
    @_functools.wraps(fill, ("__name__", "__qualname__", "__doc__"))
    def function(tensor: _Tensor, *args: _Any, generator: _Any = None, **kwargs: _Any) -> _Tensor:
        if _is_lazy(tensor):
            raise ValueError(
                f"{fill.__name__}: call a lazy module once before its parameters are initialised"
            )
        with _contextlib.nullcontext() if generator is None else _drawing_from(generator._stream):
            _run(fill.__name__, fill, (tensor, *args), kwargs, differentiable=False)
        return tensor

    return function


for _name in __all__:
    if _name.endswith("_"):  # the name without the underscore is PyTorch's older one
        globals()[_name] = globals()[_name[:-1]] = _filling(getattr(_init, _name))


def _calculate_fan_in_and_fan_out(tensor: _Tensor) -> tuple[int, ...]:
    return tuple(_initialisers.fans_of("init", tensor._array).values())


def _calculate_correct_fan(tensor: _Tensor, mode: str) -> int:
    return _initialisers.fans_of("init", tensor._array)[mode.lower()]
