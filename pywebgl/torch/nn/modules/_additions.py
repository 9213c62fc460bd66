"""What PyTorch's layers have beyond those of `pywebgl.nn`. Each class is mixed into the one of its name."""

import itertools
from collections import OrderedDict
from typing import Any, ClassVar

from ....nn._layers import pairs, transformer
from ..._core.tensor import Tensor
from .. import functional as F
from ..parameter import Parameter, UninitializedBuffer, UninitializedParameter
from .module import Module
from .utils import _single


class Sequential(Module):
    def __mul__(self: Any, times: int) -> Any:
        return self._part({str(at): module for at, module in enumerate(list(self) * times)})

    __rmul__ = __mul__


class ModuleList(Module):
    def _child_lines(self) -> list[str]:
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self._modules.values())):
            count = len(list(run))
            lines.append(
                f"({start}): {text}" if count == 1 else f"({start}-{start + count - 1}): {count} x {text}"
            )
            start += count
        return lines


def _listed(module: Any) -> str:
    sizes = {name: (x.dtype, "x".join(map(str, x.shape))) for name, x in module._parameters.items()}
    return "\n".join(
        f"  ({name}): Parameter containing: [{x[0]} of size {x[1]}]" for name, x in sizes.items()
    )


class ParameterList(Module):
    extra_repr = _listed


class ParameterDict(Module):
    extra_repr = _listed

    def update(self: Any, parameters: Any) -> None:
        is_unordered = isinstance(parameters, dict) and not isinstance(parameters, OrderedDict)
        for name, parameter in sorted(parameters.items()) if is_unordered else dict(parameters).items():
            self[name] = parameter


class _Lazy(Module):
    def _mark_uninitialized(self) -> None:
        for x in (*self._members("_parameters").values(), *self._members("_buffers").values()):
            if x is not None and not x.numel():
                x.__class__ = UninitializedParameter if isinstance(x, Parameter) else UninitializedBuffer

    def has_uninitialized_params(self) -> bool:
        return "_arguments" in vars(self)


class _Table(Module):
    @classmethod
    def _hold(cls, embeddings: Tensor, freeze: bool) -> Parameter:
        if embeddings.ndim != 2:
            raise ValueError(f"{cls.__name__}: the embeddings must be a matrix, not {embeddings.shape}")
        return Parameter(embeddings, not freeze)


class AvgPool1d(Module):
    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[misc]
        for name in ("kernel_size", "stride", "padding"):
            setattr(self, name, _single(getattr(self, name)))


class TripletMarginWithDistanceLoss(Module):
    def __init__(self, *, distance_function: Any = None, **options: Any) -> None:
        distance = self._own(pairs.PairwiseDistance)() if distance_function is None else distance_function
        super().__init__(distance_function=distance, **options)  # type: ignore[call-arg]


class _BatchNorm(Module):
    def _check_input_dim(self, input: Tensor) -> None:
        """For subclasses to call. `forward` checks the shape itself."""


class _Layers(Module):
    def flatten_parameters(self) -> None:
        """The weights need no rearranging here."""

    @property
    def all_weights(self) -> list[list[Tensor]]:
        runs = [self._weights(suffix) for n in range(self.num_layers) for suffix in self._suffixes(n)]
        return [[x for x in run if x is not None] for run in runs]

    @property
    def _flat_weights(self) -> list[Tensor]:
        return [x for run in self.all_weights for x in run]

    @property
    def mode(self) -> str:
        return {4: "LSTM", 3: "GRU"}.get(self._gates) or f"RNN_{self.nonlinearity.upper()}"


class MultiheadAttention(Module):
    @property
    def _qkv_same_embed_dim(self) -> bool:
        return bool(self.kdim == self.vdim == self.embed_dim)

    def _project_out(self, merged: Tensor) -> Any:
        return F.linear(merged, self.out_proj.weight, self.out_proj.bias)  # as PyTorch: without a call

    def _child_lines(self) -> list[str]:
        return [
            line.replace(": Linear(", ": NonDynamicallyQuantizableLinear(") for line in super()._child_lines()
        ]


class _Block(Module):
    _activations: ClassVar = {"relu": F.relu, "gelu": F.gelu}


class Transformer(Module):
    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Any:
        mask = Module._on_values(transformer.Transformer.generate_square_subsequent_mask, sz)
        return mask.to(device=device, dtype=dtype or Tensor().dtype)
