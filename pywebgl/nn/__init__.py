"""Neural network layers, with PyTorch's names, defaults and `state_dict` keys."""

from ._module import Module as Module
from ._parameter import Parameter as Parameter
