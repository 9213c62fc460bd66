"""NumPy-style arrays, gradients and neural networks on the browser's GPU."""

import typing as _typing
from importlib import import_module as _import_module

from ._arrays import Array as Array
from ._arrays import inspection as _inspection
from ._arrays.binning import *  # noqa: F403
from ._arrays.constants import *  # noqa: F403
from ._arrays.convert import *  # noqa: F403
from ._arrays.creation import *  # noqa: F403
from ._arrays.cumulative import *  # noqa: F403
from ._arrays.diagonals import *  # noqa: F403
from ._arrays.elementwise import *  # noqa: F403
from ._arrays.equality import *  # noqa: F403
from ._arrays.exponentials import *  # noqa: F403
from ._arrays.gathering import *  # noqa: F403
from ._arrays.joining import *  # noqa: F403
from ._arrays.padding import *  # noqa: F403
from ._arrays.products import *  # noqa: F403
from ._arrays.quantiles import *  # noqa: F403
from ._arrays.reductions import *  # noqa: F403
from ._arrays.repeating import *  # noqa: F403
from ._arrays.scattering import *  # noqa: F403
from ._arrays.searching import *  # noqa: F403
from ._arrays.sets import *  # noqa: F403
from ._arrays.sorting import *  # noqa: F403
from ._arrays.statistics import *  # noqa: F403
from ._arrays.tape import *  # noqa: F403
from ._arrays.typeinfo import *  # noqa: F403
from ._arrays.views import *  # noqa: F403
from ._errors import ContextLostError as ContextLostError
from ._errors import ShaderError as ShaderError
from ._errors import WebGLUnavailableError as WebGLUnavailableError
from ._runtime import *  # noqa: F403
from ._version import __version__ as __version__

__array_api_version__ = _inspection.API_VERSIONS[-1]
__array_namespace_info__ = _inspection.NamespaceInfo

# A page compiles each module that it imports, so what many programs never use waits until it is named.
_LATER = {
    "compile": "._transforms.compile",
    "draw": "._images",
    "einsum": "._arrays.einsum",
    "from_image": "._images",
    "grad": "._gradients",
    "kernel": "._kernel",
    "linalg": ".linalg",
    "load_safetensors": "._safetensors",
    "random": ".random",
    "save_safetensors": "._safetensors",
    "value_and_grad": "._gradients",
}

if _typing.TYPE_CHECKING:
    from . import linalg as linalg
    from . import random as random
    from ._arrays.einsum import *  # noqa: F403
    from ._gradients import *  # noqa: F403
    from ._images import *  # noqa: F403
    from ._kernel import *  # noqa: F403
    from ._safetensors import *  # noqa: F403
    from ._transforms.compile import *  # noqa: F403
else:  # a type checker would take a computed list to be empty, and any name to exist
    __all__ = sorted({name for name in globals() if not name.startswith("_")} | set(_LATER))

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'pywebgl' has no attribute {name!r}")
        module = _import_module(_LATER[name], __name__)
        globals()[name] = module if _LATER[name] == f".{name}" else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})
