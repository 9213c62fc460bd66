"""Layers that take pairs of vectors."""

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from .. import functional as F
from .base import Layer, settings

__all__ = ["Bilinear", "CosineSimilarity", "PairwiseDistance"]


@settings
class CosineSimilarity(Layer):
    """`F.cosine_similarity` as a layer."""

    dim: int = 1
    eps: float = 1e-8

    def forward(self, x1: ArrayLike, x2: ArrayLike) -> Array:
        return self._on_arrays(F.cosine_similarity, x1, x2, self.dim, self.eps)


class PairwiseDistance(Layer):
    """`F.pairwise_distance` as a layer. It keeps `p` as `norm`."""

    def __init__(self, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> None:
        self.norm, self.eps, self.keepdim = p, eps, keepdim

    def forward(self, x1: ArrayLike, x2: ArrayLike) -> Array:
        return self._on_arrays(F.pairwise_distance, x1, x2, self.norm, self.eps, self.keepdim)


class Bilinear(Layer):
    """`F.bilinear` with a learned weight and bias."""

    def __init__(self, in1_features: int, in2_features: int, out_features: int, bias: bool = True) -> None:
        self.in1_features, self.in2_features, self.out_features = in1_features, in2_features, out_features
        self.weight = self._new_parameter(out_features, in1_features, in2_features)
        self.register_parameter("bias", self._new_parameter(out_features) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights and biases."""
        self._fill_uniformly(self.in1_features)

    def forward(self, input1: ArrayLike, input2: ArrayLike) -> Array:
        return self._on_arrays(F.bilinear, input1, input2, self.weight, self.bias)
