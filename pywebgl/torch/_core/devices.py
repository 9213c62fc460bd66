"""Devices, layouts and memory formats. They are only names: every tensor lives on pywebgl's backend."""

import re
from typing import Any, Self

_TYPES = (
    "cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta hpu mtia webgl"
)


class device:
    """The name of a device. Any is accepted, and every tensor reports `cpu`."""

    def __init__(self, type: Any, index: int | None = None) -> None:
        name = f"cuda:{type}" if isinstance(type, int) else str(type)
        found = re.fullmatch(r"([a-z]+)(?::(\d+))?", name)
        if found is None or found[1] not in _TYPES.split():
            raise RuntimeError(f"Expected one of {_TYPES.replace(' ', ', ')} as the device, not {name!r}")
        self.type: str = found[1]
        self.index = int(found[2]) if found[2] else index

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type={self.type!r}{'' if self.index is None else f', index={self.index}'})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass


class _Named:
    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"torch.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class layout(_Named):
    """How a tensor is stored. Only `torch.strided` is supported."""


class memory_format(_Named):
    """An order in memory. It is accepted and changes nothing, since kernels choose their own."""


CPU = device("cpu")
strided, sparse_coo = layout("strided"), layout("sparse_coo")
contiguous_format, preserve_format = memory_format("contiguous_format"), memory_format("preserve_format")
channels_last, channels_last_3d = memory_format("channels_last"), memory_format("channels_last_3d")


def drop_placement(op: str, kwargs: dict[str, Any]) -> None:
    """Check and remove the keywords that say where and how a tensor is stored."""
    if (given := kwargs.pop("device", None)) is not None and type(given) is not device:
        device(given)
    if (given := kwargs.pop("layout", None)) not in (None, strided):
        raise NotImplementedError(f"{op}: the layout {given} is not supported")
    kwargs.pop("pin_memory", None)
    kwargs.pop("memory_format", None)
