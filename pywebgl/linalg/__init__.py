"""Norms, solvers and factorisations, for stacks of matrices."""

import typing as _typing
from importlib import import_module as _import_module

from numpy.linalg import LinAlgError as LinAlgError

# A page compiles each module that it imports, so a norm does not bring in the factorisations.
_NAMES_BY_MODULE = {
    "._eigen": "eig eigh eigvals eigvalsh",
    "._factors": "cholesky lu qr",
    "._norms": "cond matrix_norm norm vector_norm",
    "._products": "cross diagonal matmul matrix_power matrix_transpose multi_dot outer tensordot trace "
    "vecdot",
    "._singular": "lstsq matrix_rank pinv svd svdvals",
    "._solvers": "det inv slogdet solve solve_triangular tensorinv tensorsolve",
}
_LATER = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if _typing.TYPE_CHECKING:
    from ._eigen import *  # noqa: F403
    from ._factors import *  # noqa: F403
    from ._norms import *  # noqa: F403
    from ._products import *  # noqa: F403
    from ._singular import *  # noqa: F403
    from ._solvers import *  # noqa: F403
else:
    __all__ = sorted(["LinAlgError", *_LATER])

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(_import_module(_LATER[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
