"""PyTorch's vocabulary over pywebgl. After `install()`, `import torch` gives this package."""

import math as _math
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import Any as _Any

from ._core import arithmetic as _arithmetic  # noqa: F401
from ._core import attributes as _attributes  # noqa: F401
from ._core import conversion as _conversion
from ._core import dtypes as _dtypes
from ._core import history as _history  # noqa: F401
from ._core import indexing as _indexing  # noqa: F401
from ._core import tensor as _tensor
from ._core.tensor import Tensor as Tensor
from ._core.version import Version as _Version
from ._ops import FILES as _FILES

__version__ = _Version("2.13.0+pywebgl")

e, inf, nan, pi, newaxis = _math.e, _math.inf, _math.nan, _math.pi, None

# A page compiles each module that it imports, so each waits until it is named. So do the subpackages, and
# the operators in `_ops`.
_NAMES_BY_MODULE = {
    "._core.conversion": "as_tensor asarray from_numpy tensor",
    "._core.devices": "channels_last channels_last_3d contiguous_format device layout memory_format "
    "preserve_format sparse_coo strided",
    "._core.dtypes": "can_cast dtype finfo get_default_dtype iinfo promote_types set_default_dtype",
    "._core.grad_mode": "enable_grad inference_mode is_grad_enabled is_inference_mode_enabled no_grad "
    "set_grad_enabled",
    "._core.printing": "set_printoptions",
    "._core.size": "Size",
    ".compiler": "compile",
    "._core.installing": "install",
    "._core.settings": "get_default_device get_float32_matmul_precision get_num_threads set_default_device "
    "set_float32_matmul_precision set_num_interop_threads set_num_threads use_deterministic_algorithms",
    ".amp": "GradScaler autocast is_autocast_enabled",
    ".func": "vmap",
    ".serialization": "load save",
}
_LATER = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

_tensor.UNLOADED += _FILES
globals().update(_dtypes.BY_NAME, **_conversion.LEGACY_TYPES)


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return [name for name in __dir__() if not name.startswith("_")]
    if name in _LATER:
        found = getattr(_import_module(_LATER[name], __name__), name)
    elif name.startswith("_foreach_"):
        found = _import_module("._core.foreach", __name__).over_lists(name)
    elif name in _tensor.FUNCTIONS:
        found = _tensor.FUNCTIONS[name]
    elif name.isidentifier() and not name.startswith("__") and _find_spec(f"{__name__}.{name}"):
        found = _import_module(f".{name}", __name__)
    elif not name.startswith("__") and _tensor.load_until(lambda: name in _tensor.FUNCTIONS):
        found = _tensor.FUNCTIONS[name]
    else:
        raise AttributeError(f"module 'torch' has no attribute {name!r} in pywebgl.torch")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    _tensor.load_until(lambda: False)
    return sorted({*globals(), *_LATER, *_tensor.FUNCTIONS})
