"""NumPy-style arrays, gradients and neural networks on the browser's GPU."""

import typing as _typing
from importlib import import_module as _import_module

from ._arrays import Array as Array
from ._arrays import einops_hook as _einops_hook
from ._arrays.array import API_VERSIONS as _API_VERSIONS
from ._arrays.constants import *  # noqa: F403
from ._arrays.convert import *  # noqa: F403
from ._arrays.creation import *  # noqa: F403
from ._arrays.dtypes import *  # noqa: F403
from ._arrays.elementwise import *  # noqa: F403
from ._arrays.indexing import *  # noqa: F403
from ._arrays.keywords import with_keywords as _with_keywords
from ._arrays.products import *  # noqa: F403
from ._arrays.reductions import *  # noqa: F403
from ._arrays.views import *  # noqa: F403
from ._errors import ContextLostError as ContextLostError
from ._errors import ShaderError as ShaderError
from ._errors import WebGLUnavailableError as WebGLUnavailableError
from ._runtime import *  # noqa: F403
from ._version import __version__ as __version__

__array_api_version__ = _API_VERSIONS[-1]

_einops_hook.install()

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
    "._arrays.applying": "apply_along_axis apply_over_axes vectorize",
    "._arrays.borrowed": "False_ True_ base_repr binary_repr byte cdouble complexfloating csingle double "
    "dtype errstate euler_gamma floating format_float_positional format_float_scientific generic "
    "get_printoptions geterr half index_exp inexact int_ intc integer intp issubdtype iterable "
    "little_endian long longlong ndindex number printoptions s_ set_printoptions seterr short signedinteger "
    "single ubyte uint uintc uintp ulong ulonglong unsignedinteger ushort",
    "._arrays.calculus": "convolve correlate ediff1d gradient trapezoid unwrap",
    "._arrays.editing": "atleast_3d block delete dsplit hsplit insert packbits resize rollaxis trim_zeros "
    "unpackbits vsplit",
    "._arrays.files": "frombuffer fromfile fromiter fromstring genfromtxt load loadtxt save savetxt savez "
    "savez_compressed",
    "._arrays.formulas": "fix float_power heaviside logaddexp2 modf sinc spacing",
    "._arrays.grids": "c_ diag_indices diag_indices_from fromfunction indices ix_ mask_indices mgrid ogrid "
    "r_ ravel_multi_index tril_indices tril_indices_from triu_indices triu_indices_from unravel_index",
    "._arrays.inspection": "amax amin array2string array_equiv array_repr array_str asanyarray "
    "asarray_chkfinite ascontiguousarray iscomplex iscomplexobj isreal isrealobj isscalar may_share_memory "
    "min_scalar_type ndarray ndenumerate ndim promote_types real_if_close shape shares_memory size",
    "._arrays.joint_statistics": "corrcoef cov digitize histogram2d histogram_bin_edges histogramdd",
    "._arrays.nan_statistics": "nanargmax nanargmin nancumprod nancumsum nanmedian nanpercentile nanprod "
    "nanquantile nanstd nanvar",
    "._arrays.patterns": "bartlett blackman diagflat geomspace hamming hanning kaiser logspace tri vander",
    "._arrays.polynomials": "poly poly1d polyadd polyder polydiv polyfit polyint polymul polysub polyval "
    "roots",
    "._arrays.selection": "choose compress copyto extract fill_diagonal piecewise place put putmask select",
    "._arrays.sets": "argpartition intersect1d lexsort partition setdiff1d setxor1d sort_complex union1d",
    "._arrays.vectors": "cross kron matvec vdot vecmat",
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
    "numpy": "exceptions testing",
}
_LATER = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if _typing.TYPE_CHECKING:
    from numpy import exceptions as exceptions
    from numpy import testing as testing

    from . import fft as fft
    from . import linalg as linalg
    from . import random as random
    from ._arrays.applying import *  # noqa: F403
    from ._arrays.borrowed import *  # noqa: F403
    from ._arrays.calculus import *  # noqa: F403
    from ._arrays.cumulative import *  # noqa: F403
    from ._arrays.editing import *  # noqa: F403
    from ._arrays.einsum import *  # noqa: F403
    from ._arrays.files import *  # noqa: F403
    from ._arrays.formulas import *  # noqa: F403
    from ._arrays.grids import *  # noqa: F403
    from ._arrays.inspection import *  # noqa: F403
    from ._arrays.joint_statistics import *  # noqa: F403
    from ._arrays.manipulation import *  # noqa: F403
    from ._arrays.nan_statistics import *  # noqa: F403
    from ._arrays.patterns import *  # noqa: F403
    from ._arrays.polynomials import *  # noqa: F403
    from ._arrays.protocols import __array_namespace_info__ as __array_namespace_info__
    from ._arrays.selection import *  # noqa: F403
    from ._arrays.sets import *  # noqa: F403
    from ._arrays.sorting import *  # noqa: F403
    from ._arrays.statistics import *  # noqa: F403
    from ._arrays.vectors import *  # noqa: F403
    from ._images import *  # noqa: F403
    from ._kernel import *  # noqa: F403
    from ._safetensors import *  # noqa: F403
    from ._transforms.batching import *  # noqa: F403
    from ._transforms.compile import *  # noqa: F403
    from ._transforms.derivatives import *  # noqa: F403
    from ._transforms.gradients import *  # noqa: F403
else:  # a type checker would take a computed list to be empty, and any name to exist
    globals().update({name: _with_keywords(name, item) for name, item in globals().items()})
    __all__ = sorted(name for name in {*globals(), *_LATER} if not name.startswith("_"))

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            # Python's own tools probe for the first kind, and `from pywebgl import nn` for the second.
            if name.startswith("_") or name in ("models", "nn", "onnx", "optim", "torch"):
                raise AttributeError(f"module 'pywebgl' has no attribute {name!r}")
            raise _import_module("._arrays.absent", __name__).missing(__name__, name, __all__)
        module = _import_module(_LATER[name], __name__)
        item = module if _LATER[name] == f".{name}" else getattr(module, name)
        globals()[name] = _with_keywords(name, item)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})
