"""Seeds and streams of random numbers. They are pywebgl's, so a seed does not give PyTorch's numbers."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._arrays.random_bits import Stream
from ..._lazy import state
from ..._random import shared_stream
from .._core.conversion import tensor
from .._core.devices import device as Device
from .._core.tensor import FUNCTIONS, Tensor

_FIRST_SEED = 67280421310721  # as in PyTorch, every new generator starts alike


class Generator:
    """A stream of random numbers of its own, for the `generator=` arguments."""

    def __init__(self, device: Any = "cpu") -> None:
        self.device, self._seed = Device(device), _FIRST_SEED
        self._stream = Stream("Generator", self._seed, state.backends.values())

    def manual_seed(self, seed: int) -> "Generator":
        self._seed = int(seed) % 2**64
        self._stream.seed("manual_seed", self._seed)
        return self

    def seed(self) -> int:
        """Restart from a fresh seed, and return it."""
        if state.trace is not None:
            raise RuntimeError("seed: a replay would repeat this fresh seed; call it outside torch.compile")
        return self.manual_seed(int.from_bytes(os.urandom(8)))._seed

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Tensor:
        return tensor(np.array([self._seed, *self._stream.position()], "<u8").view(np.uint8))

    def set_state(self, new_state: Tensor) -> "Generator":
        data = new_state.numpy()
        if data.dtype != np.uint8 or data.shape != (24,):
            raise RuntimeError("set_state: this is not a state from pywebgl's get_state")
        self._seed, *position = np.frombuffer(data.tobytes(), "<u8").tolist()
        self._stream.move_to(position)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (str(self.device),), self.get_state()

    __setstate__ = set_state


default_generator = Generator()
default_generator._stream = shared_stream


def stream_of(generator: Generator | None) -> Stream:
    if generator is not None and not isinstance(generator, Generator):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    return (generator or default_generator)._stream


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(devices: Any = None, enabled: bool = True, device_type: str = "cuda") -> Iterator[None]:
    """Put the default generator back as it was, at the end of the block."""
    before = default_generator.get_state() if enabled else None
    try:
        yield
    finally:
        if before is not None:
            set_rng_state(before)


manual_seed, seed = default_generator.manual_seed, default_generator.seed
initial_seed, get_rng_state = default_generator.initial_seed, default_generator.get_state

for _name in (
    *("Generator", "default_generator", "get_rng_state", "set_rng_state"),
    *("initial_seed", "manual_seed", "seed"),
):
    FUNCTIONS[_name] = globals()[_name]
