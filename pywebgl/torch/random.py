"""`torch.random`: the default generator's seed and state."""

from ._ops.generators import Generator as Generator
from ._ops.generators import default_generator as default_generator
from ._ops.generators import fork_rng as fork_rng
from ._ops.generators import get_rng_state as get_rng_state
from ._ops.generators import initial_seed as initial_seed
from ._ops.generators import manual_seed as manual_seed
from ._ops.generators import seed as seed
from ._ops.generators import set_rng_state as set_rng_state
