"""NumPy-style arrays, gradients and neural networks on the browser's GPU."""

import typing as _typing
from importlib import import_module as _import_module

from ._arrays import Array as Array
from ._arrays.array import API_VERSIONS as _API_VERSIONS
from ._arrays.constants import *  # noqa: F403
from ._arrays.convert import *  # noqa: F403
from ._arrays.creation import *  # noqa: F403
from ._arrays.dtypes import *  # noqa: F403
from ._arrays.elementwise import *  # noqa: F403
from ._arrays.indexing import *  # noqa: F403
from ._arrays.products import *  # noqa: F403
from ._arrays.reductions import *  # noqa: F403
from ._arrays.views import *  # noqa: F403
from ._errors import ContextLostError as ContextLostError
from ._errors import ShaderError as ShaderError
from ._errors import WebGLUnavailableError as WebGLUnavailableError
from ._runtime import *  # noqa: F403
from ._version import __version__ as __version__

__array_api_version__ = _API_VERSIONS[-1]

# A page compiles each module that it imports, so what many programs never use waits until it is named.
_NAMES_BY_MODULE = {
    "._arrays.cumulative": "cumprod cumsum cumulative_prod cumulative_sum diff",
    "._arrays.einsum": "einsum",
    "._arrays.manipulation": "append array_split column_stack concat concatenate dstack hstack pad repeat "
    "roll split stack tile unstack vstack",
    "._arrays.protocols": "__array_namespace_info__",
    "._arrays.sorting": "argsort argwhere isin searchsorted sort topk unique unique_all unique_counts "
    "unique_inverse unique_values",
    "._arrays.statistics": "average bincount histogram interp median nanmax nanmean nanmin nansum "
    "percentile ptp quantile",
    "._transforms.gradients": "grad value_and_grad",
    "._transforms.batching": "vmap",
    "._transforms.derivatives": "hessian jacobian jvp vjp",
    "._images": "draw from_image load_image",
    "._kernel": "kernel",
    "._safetensors": "load_safetensors save_safetensors",
    "._transforms.compile": "compile",
    ".fft": "fft",
    ".linalg": "linalg",
    ".random": "random",
}
_LATER = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if _typing.TYPE_CHECKING:
    from . import fft as fft
    from . import linalg as linalg
    from . import random as random
    from ._arrays.cumulative import *  # noqa: F403
    from ._arrays.einsum import *  # noqa: F403
    from ._arrays.manipulation import *  # noqa: F403
    from ._arrays.protocols import __array_namespace_info__ as __array_namespace_info__
    from ._arrays.sorting import *  # noqa: F403
    from ._arrays.statistics import *  # noqa: F403
    from ._images import *  # noqa: F403
    from ._kernel import *  # noqa: F403
    from ._safetensors import *  # noqa: F403
    from ._transforms.batching import *  # noqa: F403
    from ._transforms.compile import *  # noqa: F403
    from ._transforms.derivatives import *  # noqa: F403
    from ._transforms.gradients import *  # noqa: F403
else:  # a type checker would take a computed list to be empty, and any name to exist
    __all__ = sorted(name for name in {*globals(), *_LATER} if not name.startswith("_"))

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'pywebgl' has no attribute {name!r}")
        module = _import_module(_LATER[name], __name__)
        globals()[name] = module if _LATER[name] == f".{name}" else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})
