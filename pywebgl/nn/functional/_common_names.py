"""The public names that most programs need."""

from ._activations import *  # noqa: F403
from ._attention import *  # noqa: F403
from ._convolution import *  # noqa: F403
from ._decoding import *  # noqa: F403
from ._dropout import *  # noqa: F403
from ._linear import *  # noqa: F403
from ._losses import *  # noqa: F403
from ._normalization import *  # noqa: F403
from ._pooling import *  # noqa: F403
from ._rearranging import *  # noqa: F403
