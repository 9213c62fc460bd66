"""The flags of PyTorch's own backends. They can be set, and change nothing."""

from . import cuda as cuda
from . import cudnn as cudnn
from . import mps as mps
