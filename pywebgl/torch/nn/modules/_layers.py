"""Making a class of `torch.nn` from one of `pywebgl.nn`.

It inherits from that class, and then from the counterparts of its bases. So the layer's own methods run, with
`Module` turning tensors into arrays for them, and `isinstance` follows the same families.
"""

import functools
from collections.abc import Callable
from typing import Any

from ....nn import _module
from ..._core import dtypes
from ..._core.devices import drop_placement
from .._reduction import ORDERS, as_keywords
from . import _additions
from ._printing import FORMS, settings_of
from .module import Module

# The classes whose constructors make tensors, and so take `device` and `dtype`, by a base's name.
_PLACED = {"AdaptiveLogSoftmaxWithLoss", "Bilinear", "Linear", "MultiheadAttention", "PReLU", "Transformer"}
_PLACED |= {"_Block", "_Filters", "_Norm", "_Recurrence", "_Table"}


def _placing(owner: Any, layer: Any) -> Callable[..., None]:
    count = layer.__init__.__code__.co_argcount - 1

    @functools.wraps(layer.__init__)
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        if count and count < len(args) <= count + 2:
            args, kwargs = args[:count], dict(zip(("device", "dtype"), args[count:], strict=False), **kwargs)
        drop_placement(layer.__name__, {"device": kwargs.pop("device", None)})
        dtype = kwargs.pop("dtype", None) or dtypes.get_default_dtype()
        super(owner, self).__init__(*args, **kwargs)
        if dtype is not dtypes.named("float32") and kwargs.get("_weight") is None:
            self.to(dtype)
        if isinstance(self, _additions._Lazy):
            self._mark_uninitialized()

    return __init__


def _reducing(owner: Any, layer: Any) -> Callable[..., None]:
    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super(owner, self).__init__(**as_keywords(layer.__name__, ORDERS[layer.__name__], args, kwargs))

    return __init__


@functools.cache
def counterpart(layer: Any) -> Any:
    if layer is _module.Module:
        return Module
    name = layer.__name__
    bases = [layer, *(counterpart(base) for base in layer.__bases__ if issubclass(base, _module.Module))]
    if name in vars(_additions):
        bases.insert(0, vars(_additions)[name])
    made = type(layer)(name, tuple(bases), {"__doc__": layer.__doc__, "__module__": __name__})
    globals()[name] = made  # for pickle
    if name in FORMS:
        made.extra_repr = lambda self: settings_of(self, FORMS[name])
    if name in ORDERS:
        made.__init__ = _reducing(made, layer)
    elif (name == "_BatchNorm" or name[0] != "_") and any(base.__name__ in _PLACED for base in layer.__mro__):
        made.__init__ = _placing(made, layer)
    return made


Module._mirror = counterpart
