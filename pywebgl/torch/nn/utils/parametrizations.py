"""`pywebgl.nn.utils.parametrizations`, which serves modules of tensors as it is."""

from ....nn.utils.parametrizations import *  # noqa: F403
