"""The domain ai.onnx.ml, but for its trees: linear models, and what goes before and after a model.

By the time that these run, `_stand_ins` has replaced each string with a number.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import from_host
from .attributes import Count, Flag
from .common import in_range
from .registry import operator

ml = functools.partial(operator, domain="ai.onnx.ml")

TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
POST_TRANSFORMS = {"post_transform": TRANSFORMS}


def as_rows(x: Array) -> Array:
    """A batch of samples. A vector is one sample."""
    if x.ndim > 2:
        raise ValueError(f"the input {x.shape} is not a sample or a batch of them")
    return x if x.ndim == 2 else pw.reshape(x, (1, x.size))


def transformed(scores: Array, transform: str) -> Array:
    if transform == "LOGISTIC":
        return pw.sigmoid(scores)
    if transform == "PROBIT":
        return math.sqrt(2) * pw.erfinv(2 * scores - 1)
    if transform == "NONE" or scores.size == 0:
        return scores
    return pw.softmax(
        scores if transform == "SOFTMAX" else pw.where(abs(scores) > 1e-7, scores, -math.inf), -1
    )


def class_labels(numbers: Sequence[int], strings: Sequence[Any]) -> np.ndarray:
    if bool(numbers) == bool(strings):
        raise ValueError("it needs its labels either as integers or as strings")
    return np.array(numbers, np.int64) if numbers else np.array(strings, np.int32)


def _table(values: Any, dtype: Any, like: Array) -> Array:
    return from_host("table", np.asarray(values, dtype), dtype, like)


def _for_each_feature(name: str, values: Sequence[float], x: Array) -> Array:
    if len(values) not in (1, *x.shape[-1:]):
        raise ValueError(f"{name} has {len(values)} values, which do not suit the input {x.shape}")
    return _table(values if len(values) > 1 else values[0], x.dtype, x)


def _linear(x: Array, coefficients: Sequence[float], intercepts: Sequence[float], targets: int) -> Array:
    x = pw.astype(as_rows(x), pw.float32)
    if len(coefficients) != targets * x.shape[1] or len(intercepts) not in (0, targets):
        raise ValueError(
            f"{len(coefficients)} coefficients and {len(intercepts)} intercepts do not make {targets} scores "
            f"of {x.shape[1]} features"
        )
    scores = x @ _table(np.reshape(coefficients, (targets, -1)).T, np.float32, x)
    return scores + _table(intercepts, np.float32, x) if intercepts else scores


@ml("LinearRegressor", 1, "number", choices=POST_TRANSFORMS)
def linear_regressor(
    x: Array,
    *,
    coefficients: Sequence[float],
    intercepts: Sequence[float] = (),
    post_transform: str = "NONE",
    targets: Count = 1,
) -> Array:
    return transformed(_linear(x, coefficients, intercepts, targets), post_transform)


@ml("LinearClassifier", 1, "number", choices=POST_TRANSFORMS)
def linear_classifier(
    x: Array,
    *,
    coefficients: Sequence[float],
    classlabels_ints: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    intercepts: Sequence[float] = (),
    multi_class: int = 0,  # says how it was trained
    post_transform: str = "NONE",
) -> tuple[Array, Array]:
    labels = class_labels(classlabels_ints, classlabels_strings)
    scores = _linear(x, coefficients, intercepts, len(coefficients) // max(as_rows(x).shape[1], 1))
    if (scores.shape[1], len(labels)) == (1, 2):
        best = pw.astype(scores[:, 0] > 0, pw.int32)
        scores = pw.concat([1 - scores if post_transform == "NONE" else -scores, scores], axis=1)
    elif scores.shape[1] == len(labels):
        best = pw.argmax(scores, axis=1)
    else:
        raise ValueError(f"it has {scores.shape[1]} scores for {len(labels)} labels")
    return core.gather(_table(labels, labels.dtype, x), best), transformed(scores, post_transform)


@ml("Scaler", 1, "number")
def scaler(x: Array, *, offset: Sequence[float] = (0.0,), scale: Sequence[float] = (1.0,)) -> Array:
    x = x if x.dtype.kind == "f" else pw.astype(x, pw.float32)
    y = (x - _for_each_feature("offset", offset, x)) * _for_each_feature("scale", scale, x)
    return pw.astype(y, pw.float32)


@ml("Normalizer", 1, "number[_,*]", choices={"norm": ("MAX", "L1", "L2")})
def normalizer(x: Array, *, norm: str = "MAX") -> Array:
    x = pw.astype(x, pw.float32)
    if norm == "MAX":  # of the values, not of their magnitudes
        size = pw.max(x, axis=-1, keepdims=True)
    else:
        size = pw.linalg.norm(x, int(norm[1]), axis=-1, keepdims=True)
    return pw.where(size == 0, x, x / size)


@ml("Binarizer", 1, "number")
def binarizer(x: Array, *, threshold: float = 0.0) -> Array:
    return pw.astype(x > threshold, x.dtype)


@ml("Imputer", 1, "number")
def imputer(
    x: Array,
    *,
    imputed_value_floats: Sequence[float] = (),
    imputed_value_int64s: Sequence[int] = (),
    replaced_value_float: float = 0.0,
    replaced_value_int64: int = 0,
) -> Array:
    real = x.dtype.kind == "f"
    old, new = (
        (replaced_value_float, imputed_value_floats) if real else (replaced_value_int64, imputed_value_int64s)
    )
    return pw.where(pw.isnan(x) if math.isnan(old) else x == old, _for_each_feature("it", new, x), x)


@ml("ArrayFeatureExtractor", 1, "any[*,_] index")
def extract_features(x: Array, indices: Array) -> Array:
    chosen = in_range("ArrayFeatureExtractor", pw.reshape(indices, (indices.size,)), x.shape[-1])
    return pw.take(x if x.ndim > 1 else x[None], chosen, axis=-1)


@ml("OneHotEncoder", 1, "number")
def one_hot_encoder(
    x: Array, *, cats_int64s: Sequence[int] = (), cats_strings: Sequence[str] = (), zeros: Flag = 1
) -> Array:
    categories = class_labels(cats_int64s, cats_strings)
    hits = pw.astype(x, categories.dtype)[..., None] == _table(categories, categories.dtype, x)
    y = pw.astype(hits, pw.float32)
    if zeros:
        return y
    return core.checked(y, ~pw.all(pw.any(hits, axis=-1)), "OneHotEncoder: a category is unknown", ValueError)


@ml("LabelEncoder", 2, "number")
def label_encoder(
    x: Array,
    *,
    default_float: float = -0.0,
    default_int64: int = -1,
    default_string: str = "_Unused",
    default_tensor: np.ndarray | None = None,
    keys_floats: Sequence[float] = (),
    keys_int64s: Sequence[int] = (),
    keys_strings: Sequence[str] = (),
    keys_tensor: np.ndarray | None = None,
    values_floats: Sequence[float] = (),
    values_int64s: Sequence[int] = (),
    values_strings: Sequence[str] = (),
    values_tensor: np.ndarray | None = None,
) -> Array:
    keys = np.ravel(keys_floats or keys_int64s or keys_strings if keys_tensor is None else keys_tensor)
    if values_tensor is None:
        values_tensor = (
            np.array(values_floats, np.float32)
            if values_floats
            else class_labels(values_int64s, values_strings)
        )
    default: Any = (
        default_string
        if values_strings
        else default_float
        if values_tensor.dtype.kind == "f"
        else default_int64
    )
    values = np.append(
        values_tensor,
        np.asarray(default if default_tensor is None else default_tensor).astype(values_tensor.dtype),
    )
    if len(keys) + 1 != len(values):
        raise ValueError(f"it has {len(keys)} keys and {len(values) - 1} values")
    table = _table(keys, x.dtype, x)
    hits = (x[..., None] == table) | (pw.isnan(x)[..., None] & pw.isnan(table))
    at = pw.min(pw.where(hits, core.coordinate(table, 0), len(keys)), axis=-1)
    return core.gather(_table(values, values.dtype, x), at)


@ml("ZipMap", 1, "float[*,_]")
def zip_map(
    x: Array, *, classlabels_int64s: Sequence[int] = (), classlabels_strings: Sequence[str] = ()
) -> Array:
    """The maps are made when the output is read."""
    if (count := len(class_labels(classlabels_int64s, classlabels_strings))) != x.shape[-1]:
        raise ValueError(f"it has {count} labels for the scores {x.shape}")
    return as_rows(x)
