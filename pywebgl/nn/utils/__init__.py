"""Clipping, packed sequences and weights that are computed from other parameters."""

import typing as _typing

if _typing.TYPE_CHECKING:
    from ._names import *  # noqa: F403
else:
    from .._later import names_on_first_use as _names_on_first_use

    __getattr__, __dir__ = _names_on_first_use(globals())
