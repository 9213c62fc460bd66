"""Names under which `torch` repeats a method, or a function of `torch.nn.functional`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .._core.operator import composite

_FUNCTIONAL = (
    "adaptive_avg_pool1d avg_pool1d bilinear celu celu_ channel_shuffle conv1d conv2d conv3d "
    "conv_transpose1d conv_transpose2d conv_transpose3d cosine_similarity group_norm layer_norm max_pool1d "
    "max_pool2d max_pool3d pairwise_distance pdist pixel_shuffle pixel_unshuffle rms_norm selu selu_ "
    "threshold threshold_"
)
_ALSO_METHODS = "hardshrink prelu relu relu_"
_IN_PLACE = (
    "abs acos acosh addmv arccos arccosh arcsin arcsinh arctan arctanh asin asinh atan atanh ceil clamp "
    "clamp_max clamp_min clip conj_physical cos cosh deg2rad erf erfc exp exp2 expm1 fill fix floor frac gcd "
    "i0 index_put lcm ldexp log log10 log1p log2 logit nan_to_num neg negative rad2deg reciprocal round "
    "rsqrt sigmoid sin sinc sinh sqrt square tan tanh trunc xlogy zero"
)


def _functional(name: str) -> Callable[..., Any]:
    """`torch.nn` is imported only by a call."""

    def function(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module("..nn.functional", __package__), name)(*args, **kwargs)

    function.__name__ = function.__qualname__ = name
    return function


def _method(name: str) -> Callable[..., Any]:
    return lambda input, *args, **kwargs: getattr(input, name)(*args, **kwargs)


def _dropout(name: str) -> Callable[..., Any]:
    return lambda input, p, train: _functional(name)(input, p, train)


for _name in f"{_FUNCTIONAL} {_ALSO_METHODS}".split():
    composite(_name, method=_name in _ALSO_METHODS.split())(_functional(_name))
for _name in _IN_PLACE.split():
    composite(f"{_name}_", method=False)(_method(f"{_name}_"))
for _name in ("dropout", "alpha_dropout", "feature_alpha_dropout"):
    composite(_name, method=False)(_dropout(_name))


@composite(method=False)
def embedding(weight: Any, indices: Any, padding_idx: int = -1) -> Any:
    return _functional("embedding")(indices, weight, None if padding_idx == -1 else padding_idx)
