"""`pywebgl.nn.utils.parametrize`, which serves modules of tensors as it is."""

from ....nn.utils import parametrize as _parametrize
from ....nn.utils.parametrize import *  # noqa: F403
from ..modules._layers import counterpart as _counterpart

globals()["ParametrizationList"] = _counterpart(_parametrize.ParametrizationList)
