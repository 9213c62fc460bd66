"""`pywebgl.nn.functional` for tensors. Written out here are only the functions whose arguments differ."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array
from ...nn import functional as _F
from ...nn.functional import _bags, _linear, _margin_losses
from .._core.calls import call, run
from .._core.overriding import overridable
from .._core.tensor import Tensor
from ._reduction import LOSSES, as_keywords

Function = Callable[..., Any]

COUNTERPARTS: dict[Function, Function] = {}  # of each function of arrays
__all__: list[str] = []
_NAMES = [name for name in dir(_F) if not name.startswith("_")]
_NOT_PYTORCHS = ("_decoding", "_packed")


def _offer(function: Function, name: str = "") -> Function:
    name = name or function.__name__
    public = globals()[name] = overridable(function, name)
    public.__module__ = __name__
    if name not in __all__:
        __all__.append(name)
    if name in _NAMES:
        COUNTERPARTS[getattr(_F, name)] = public
    return public


def _on_tensors(formula: Function) -> Function:
    return functools.wraps(formula)(lambda *args, **kwargs: call(formula, *args, **kwargs))


def _broadcasting(formula: Function, warns: bool) -> Function:
    @functools.wraps(formula)
    def loss(input: Array, target: Array, *args: Any, **kwargs: Any) -> Any:
        if input.shape != target.shape:
            if warns:
                warnings.warn(
                    f"Using a target size ({list(target.shape)}) that is different to the input size "
                    f"({list(input.shape)}). This will likely lead to incorrect results due to broadcasting.",
                    stacklevel=2,
                )
            input, target = pw.broadcast_arrays(input, target)
        return formula(input, target, *args, **kwargs)

    return loss


def _with_older_arguments(formula: Function, inputs: int, order: str) -> Function:
    @functools.wraps(formula)
    def loss(*args: Any, **kwargs: Any) -> Any:
        return call(formula, *args[:inputs], **as_keywords(formula.__name__, order, args[inputs:], kwargs))

    return loss


def _with_dtype(formula: Function) -> Function:
    def function(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None) -> Any:
        return call(formula, input if dtype is None else input.to(dtype), dim)

    return function


def _floats_only(formula: Function) -> Function:
    """PyTorch rounds these for integers, where `pywebgl.nn` gives floats."""

    @functools.wraps(formula)
    def function(input: Array, *args: Any, **kwargs: Any) -> Any:
        if input.dtype.kind in "iub":
            raise NotImplementedError(f"{formula.__name__}: {input.dtype} is not supported; pass floats")
        return formula(input, *args, **kwargs)

    return function


def _dropping(formula: Function) -> Function:
    """When nothing is dropped, the result is the input itself."""
    usual = formula.__defaults__[1]  # type: ignore[index]

    def function(input: Tensor, p: float = 0.5, training: bool = usual, inplace: bool = False) -> Any:
        return (
            input if p == 0 or (not training and 0 < p <= 1) else call(formula, input, p, training, inplace)
        )

    return function


def _hardtanh(input: Array, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Array:
    low, high = (int(min_val), int(max_val)) if input.dtype.kind in "iu" else (min_val, max_val)
    return _F.hardtanh(input, low, high, inplace)


def _with_indices(formula: Function) -> Function:
    at = formula.__code__.co_varnames.index("return_indices")

    def function(*args: Any, **kwargs: Any) -> Any:
        if len(args) > at:
            return call(formula, *args[:at], True, *args[at + 1 :], **kwargs)
        return call(formula, *args, **kwargs | {"return_indices": True})

    return function


for _name in _NAMES:
    _formula = getattr(_F, _name)
    if _formula.__module__.endswith(_NOT_PYTORCHS):
        continue
    if _name in ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "kl_div"):
        _formula = _broadcasting(_formula, _name != "kl_div")
    elif "avg_pool" in _name or _name == "local_response_norm":
        _formula = _floats_only(_formula)
    elif _name == "hardtanh":
        _formula = functools.wraps(_formula)(_hardtanh)
    if _name in LOSSES:
        _offer(_with_older_arguments(_formula, *LOSSES[_name][1:]), _name)
    elif _name in ("softmax", "softmin", "log_softmax"):
        _offer(_with_dtype(_formula), _name)
    elif "dropout" in _name:
        _offer(_dropping(_formula), _name)
    else:
        _offer(_on_tensors(_formula), _name)
    if "max_pool" in _name:
        _offer(_with_indices(_formula), f"{_name}_with_indices")
    if _name in ("celu", "elu", "hardtanh", "leaky_relu", "relu", "rrelu", "selu", "threshold"):
        _offer(_on_tensors(functools.wraps(_formula)(functools.partial(_formula, inplace=True))), f"{_name}_")


def _linear_map(bias: Array | None, input: Array, weight: Array) -> Array:
    """PyTorch also takes a vector for the weight, and a bias that broadcasts."""
    y = _F.linear(input, weight) if weight.ndim != 1 else _F.linear(input, weight[None])[..., 0]
    return y if bias is None else y + (bias if bias.shape == y.shape[-1:] else pw.broadcast_to(bias, y.shape))


@_offer
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    if not isinstance(input, Tensor):
        raise TypeError(f"linear(): argument 'input' must be Tensor, not {type(input).__name__}")
    return run("addmm" if bias is not None else "mm", _linear_map, (bias, input, weight))  # addmm's order


def _shorten(input: Tensor, weight: Tensor, max_norm: float | None, norm_type: float) -> None:
    if max_norm is not None:
        run("embedding", _linear.shorten_rows, (input, weight, max_norm, norm_type), differentiable=False)


@_offer
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Any:
    _shorten(input, weight, max_norm, norm_type)
    return call(_F.embedding, input, weight, padding_idx, None, norm_type, scale_grad_by_freq)


@_offer
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    *args: Any,
    **kwargs: Any,
) -> Any:
    _shorten(input, weight, max_norm, norm_type)
    return call(_bags.embedding_bag, input, weight, offsets, None, norm_type, *args, **kwargs)


@_offer
def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Any:
    return call(_F.gumbel_softmax, logits, tau, hard, dim=dim)  # PyTorch has no use for eps either


@_offer
def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12, out: Any = None) -> Any:
    result = call(_F.normalize, input, p, dim, eps)
    return result if out is None else out.copy_(result)


@_offer
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Function | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Any:
    distance = distance_function or COUNTERPARTS[_F.pairwise_distance]
    distances = [distance(*pair) for pair in _margin_losses.triplet_pairs(anchor, positive, negative, swap)]
    return call(_margin_losses.triplet_loss, margin, reduction, *distances)


@_offer
def upsample(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: Any = None,
) -> Any:
    return call(_F.interpolate, input, size, scale_factor, mode, align_corners)


@_offer
def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Any:
    return upsample(input, size, scale_factor)


@_offer
def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Any:
    return upsample(input, size, scale_factor, "bilinear", True)


def __getattr__(name: str) -> Any:
    raise AttributeError(f"module 'torch.nn.functional' has no attribute {name!r} in pywebgl.torch")
