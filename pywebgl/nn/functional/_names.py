"""The public names of the package."""

from ._activations import *  # noqa: F403
from ._attention import *  # noqa: F403
from ._bags import *  # noqa: F403
from ._convolution import *  # noqa: F403
from ._decoding import *  # noqa: F403
from ._dropout import *  # noqa: F403
from ._interpolation import *  # noqa: F403
from ._likelihoods import *  # noqa: F403
from ._linear import *  # noqa: F403
from ._losses import *  # noqa: F403
from ._margin_losses import *  # noqa: F403
from ._multi_head import *  # noqa: F403
from ._normalization import *  # noqa: F403
from ._pairs import *  # noqa: F403
from ._patches import *  # noqa: F403
from ._pooling import *  # noqa: F403
from ._rare_pooling import *  # noqa: F403
from ._rearranging import *  # noqa: F403
from ._sampling import *  # noqa: F403
