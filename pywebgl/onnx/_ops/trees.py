"""Ensembles of decision trees. Every sample goes down every tree at once, a level at each step.

A node's attributes become tables at load, which are then weights like any others. A leaf leads to itself.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_block
from ...nn.functional._positions import steps
from .attributes import Count, Flag, Sizes
from .classical import POST_TRANSFORMS, TRANSFORMS, as_rows, class_labels, ml, transformed
from .index import OWN_DOMAIN
from .limits import check_table
from .registry import Lowered, Unsupported, operator

# Each mode is the outcomes of a comparison that take the true branch.
_LESS, _EQUAL, _GREATER, _MISSING = 1, 2, 4, 8
_MODES = {
    "BRANCH_LEQ": _LESS | _EQUAL,
    "BRANCH_LT": _LESS,
    "BRANCH_GTE": _GREATER | _EQUAL,
    "BRANCH_GT": _GREATER,
    "BRANCH_EQ": _EQUAL,
    "BRANCH_NEQ": _LESS | _GREATER | _MISSING,
    "LEAF": 0,
}
_MEMBER = 6  # TreeEnsemble's mode after the comparisons
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")
_MOST_LEVELS = 1000


@operator("Trees", 1, "number index index index float float' float'' index", domain=OWN_DOMAIN)
def walk(
    x: Array,
    roots: Array,
    tests: Array,
    children: Array,
    thresholds: Array,
    weights: Array,
    base: Array,
    labels: Array | None = None,
    *,
    depth: int,
    features: int,
    aggregate: str,
    transform: str,
    binary: str = "",
    keeps_type: int = 0,
) -> Array | tuple[Array, Array]:
    """`tests` holds a node's feature above its mode's four bits. A weight that a leaf lacks is neutral."""
    x = as_rows(x)
    if x.shape[1] < features:
        raise ValueError(f"the trees need {features} features, and the input has {x.shape[1]}")
    x = pw.astype(x, pw.float64 if x.dtype == pw.float64 else pw.float32)
    at, row = pw.broadcast_to(roots, (len(x), roots.size)), steps(len(x), -2, x) * x.shape[1]
    for _ in range(depth if x.size else 0):
        test, threshold = core.gather(tests, at), pw.astype(core.gather(thresholds, at), x.dtype)
        value = core.gather(x, row + (test >> 4))
        shift = pw.where(pw.isnan(value), 3, pw.astype(value >= threshold, pw.int32) + (value > threshold))
        at = core.gather(children, 2 * at + ((test >> shift) & 1))
    reached = pw.astype(gather_block(weights, 0, 1, at), x.dtype)
    scores = {"AVERAGE": pw.mean, "SUM": pw.sum, "MIN": pw.min, "MAX": pw.max}[aggregate](reached, axis=1)
    if aggregate in ("MIN", "MAX"):
        scores = pw.where(pw.isinf(scores), 0, scores)
    scores = scores + pw.astype(base, x.dtype)
    if labels is None:
        return pw.astype(transformed(scores, transform), x.dtype if keeps_type else pw.float32)
    if binary:
        scores = pw.concat([1 - scores if binary == "probability" else -scores, scores], axis=1)
    best = core.gather(labels, pw.argmax(scores, axis=1))
    return best, pw.astype(transformed(scores, transform), pw.float32)


def _lowered(
    roots: Any,
    features: Any,
    modes: np.ndarray,
    children: np.ndarray,
    thresholds: np.ndarray,
    leaves: tuple[Any, ...],
    base: np.ndarray,
    *labels: np.ndarray,
    **attributes: Any,
) -> Lowered:
    """`children` has each node's false and true child, and `leaves` each weight's node, target and value."""
    nodes, targets, values = leaves
    count, aggregate = len(modes), attributes["aggregate"]
    if not len(features) == len(thresholds) == len(children) == count or not len(nodes) == len(
        targets
    ) == len(values):
        raise ValueError("its lists of nodes or of leaves differ in length")
    if (
        not len(roots)
        or max(roots) >= count
        or children.max() >= count
        or max(targets, default=0) >= len(base)
    ):
        raise ValueError("it has no tree, or refers to a node or a target that it lacks")
    features = np.where(modes & 7, np.asarray(features, np.int64), 0)
    if features.min() < 0:
        raise ValueError("a feature has a negative number")
    check_table(max(count * len(base) // 16, int(features.max())))
    neutral, combine = {"MIN": (np.inf, np.minimum), "MAX": (-np.inf, np.maximum)}.get(aggregate, (0, np.add))
    weights = np.full((count, len(base)), neutral, values.dtype)
    combine.at(weights, (np.asarray(nodes, np.intp), np.asarray(targets, np.intp)), values)
    level, depth = np.asarray(roots, np.intp), 0
    while (level := level[modes[level] & 7 > 0]).size:
        level, depth = np.unique(children[level]), depth + 1
        if depth > _MOST_LEVELS:
            raise ValueError(f"a tree has a cycle, or more levels than the limit, {_MOST_LEVELS}")
    indices = [np.asarray(table, np.int32) for table in (roots, features << 4 | modes, children)]
    tables = [*indices, thresholds, weights, base, *labels]
    return Lowered("Trees", tables, attributes | {"depth": depth, "features": int(features.max()) + 1})


def _with_missing(modes: Sequence[int], tracks_true: Sequence[int]) -> np.ndarray:
    if len(tracks_true) not in (0, len(modes)):
        raise ValueError("nodes_missing_value_tracks_true needs a flag for each node")
    return np.array(modes, np.int32) | _MISSING * np.array(tracks_true or 0, np.int32)


def _reals(values: Sequence[float], tensor: np.ndarray | None) -> np.ndarray:
    if tensor is not None and tensor.dtype.kind != "f":
        raise ValueError(f"a tensor of its values is {tensor.dtype}")
    return np.array(values, np.float32) if tensor is None else tensor.ravel()


def _by_ids(
    nodes: tuple[Any, ...], leaves: tuple[Any, ...], base: np.ndarray, *labels: np.ndarray, **attributes: Any
) -> Lowered:
    """The older operators, in which a node is known by its tree's id and its own."""
    trees, ids, features, names, false_ids, true_ids, thresholds, tracks_true = nodes
    if unknown := set(names) - _MODES.keys():
        raise Unsupported(f"the mode {unknown.pop()!r}")
    number = {pair: at for at, pair in enumerate(zip(trees, ids, strict=True))}
    try:
        children = [
            (at, at) if name == "LEAF" else (number[tree, false], number[tree, true])
            for at, (tree, name, false, true) in enumerate(
                zip(trees, names, false_ids, true_ids, strict=True)
            )
        ]
        places = [number[pair] for pair in zip(*leaves[:2], strict=True)]
    except KeyError as error:
        raise ValueError(f"it has no (tree, node) {error}") from None
    roots = np.unique(trees, return_index=True)[1]
    modes = _with_missing([_MODES[name] for name in names], tracks_true)
    pairs = np.array(children, np.intp).reshape(-1, 2)
    return _lowered(
        roots, features, modes, pairs, thresholds, (places, *leaves[2:]), base, *labels, **attributes
    )


def _base(values: np.ndarray, count: int) -> np.ndarray:
    check_table(count)
    if len(values) not in (0, count):
        raise ValueError(f"it has {len(values)} base values for {count} scores")
    return values if len(values) else np.zeros(count, np.float32)


@ml("TreeEnsembleRegressor", 1, lowered=True, choices=POST_TRANSFORMS | {"aggregate_function": _AGGREGATES})
def regressor(
    x: None,
    *,
    aggregate_function: str = "SUM",
    base_values: Sequence[float] = (),
    base_values_as_tensor: np.ndarray | None = None,
    n_targets: Count = 1,
    nodes_falsenodeids: Sequence[int],
    nodes_featureids: Sequence[int],
    nodes_hitrates: Sequence[float] = (),  # only hints
    nodes_hitrates_as_tensor: np.ndarray | None = None,
    nodes_missing_value_tracks_true: Sequence[Flag] = (),
    nodes_modes: Sequence[str],
    nodes_nodeids: Sequence[int],
    nodes_treeids: Sequence[int],
    nodes_truenodeids: Sequence[int],
    nodes_values: Sequence[float] = (),
    nodes_values_as_tensor: np.ndarray | None = None,
    post_transform: str = "NONE",
    target_ids: Sizes,
    target_nodeids: Sequence[int],
    target_treeids: Sequence[int],
    target_weights: Sequence[float] = (),
    target_weights_as_tensor: np.ndarray | None = None,
) -> Lowered:
    nodes = (
        *(nodes_treeids, nodes_nodeids, nodes_featureids, nodes_modes, nodes_falsenodeids, nodes_truenodeids),
        *(_reals(nodes_values, nodes_values_as_tensor), nodes_missing_value_tracks_true),
    )
    leaves = target_treeids, target_nodeids, target_ids, _reals(target_weights, target_weights_as_tensor)
    base = _base(_reals(base_values, base_values_as_tensor), n_targets)
    return _by_ids(nodes, leaves, base, aggregate=aggregate_function, transform=post_transform)


@ml("TreeEnsembleClassifier", 1, lowered=True, choices=POST_TRANSFORMS)
def classifier(
    x: None,
    *,
    base_values: Sequence[float] = (),
    base_values_as_tensor: np.ndarray | None = None,
    class_ids: Sizes,
    class_nodeids: Sequence[int],
    class_treeids: Sequence[int],
    class_weights: Sequence[float] = (),
    class_weights_as_tensor: np.ndarray | None = None,
    classlabels_int64s: Sequence[int] = (),
    classlabels_strings: Sequence[str] = (),
    nodes_falsenodeids: Sequence[int],
    nodes_featureids: Sequence[int],
    nodes_hitrates: Sequence[float] = (),
    nodes_hitrates_as_tensor: np.ndarray | None = None,
    nodes_missing_value_tracks_true: Sequence[Flag] = (),
    nodes_modes: Sequence[str],
    nodes_nodeids: Sequence[int],
    nodes_treeids: Sequence[int],
    nodes_truenodeids: Sequence[int],
    nodes_values: Sequence[float] = (),
    nodes_values_as_tensor: np.ndarray | None = None,
    post_transform: str = "NONE",
) -> Lowered:
    nodes = (
        *(nodes_treeids, nodes_nodeids, nodes_featureids, nodes_modes, nodes_falsenodeids, nodes_truenodeids),
        *(_reals(nodes_values, nodes_values_as_tensor), nodes_missing_value_tracks_true),
    )
    labels, binary = class_labels(classlabels_int64s, classlabels_strings), ""
    weights, base = _reals(class_weights, class_weights_as_tensor), _reals(base_values, base_values_as_tensor)
    if len(labels) == 2 and len(set(class_ids)) == 1:  # the one score is the second class's
        binary = "probability" if post_transform == "NONE" and (weights >= 0).all() else "margin"
        class_ids, base = [0] * len(class_ids), base[-1:] if class_ids[0] else base[:1]
    leaves, base = (
        (class_treeids, class_nodeids, class_ids, weights),
        _base(base, 1 if binary else len(labels)),
    )
    return _by_ids(nodes, leaves, base, labels, aggregate="SUM", transform=post_transform, binary=binary)


@ml("TreeEnsemble", 5, lowered=True, choices={"aggregate_function": range(4), "post_transform": range(5)})
def ensemble(
    x: None,
    *,
    aggregate_function: int = 1,
    leaf_targetids: Sizes,
    leaf_weights: np.ndarray,
    membership_values: np.ndarray | None = None,
    n_targets: Count = 1,
    nodes_falseleafs: Sequence[Flag],
    nodes_falsenodeids: Sizes,
    nodes_featureids: Sizes,
    nodes_hitrates: np.ndarray | None = None,
    nodes_missing_value_tracks_true: Sequence[Flag] = (),
    nodes_modes: np.ndarray,
    nodes_splits: np.ndarray,
    nodes_trueleafs: Sequence[Flag],
    nodes_truenodeids: Sizes,
    post_transform: int = 0,
    tree_roots: Sizes,
) -> Lowered:
    """The leaves are numbered after the branches. A test for a member of a set is a chain of equalities."""
    kinds, count, splits = nodes_modes.ravel().tolist(), nodes_modes.size, _reals((), nodes_splits)
    if not set(kinds) <= set(range(_MEMBER + 1)):
        raise Unsupported(f"the mode {max(kinds)}")
    comparisons = [*list(_MODES.values())[:_MEMBER], _EQUAL]
    modes = _with_missing(
        [comparisons[int(kind)] for kind in kinds], nodes_missing_value_tracks_true
    ).tolist()
    ends = zip(nodes_falsenodeids, nodes_falseleafs, nodes_truenodeids, nodes_trueleafs, strict=True)
    pairs = [[false + count * f_leaf, true + count * t_leaf] for false, f_leaf, true, t_leaf in ends]
    rows: list[list[Any]] = [
        list(row) for row in zip(nodes_featureids, modes, pairs, splits.tolist(), strict=True)
    ]
    places = range(count, count + len(leaf_targetids))
    rows += [[0, 0, [at, at], 0] for at in places]
    members = iter(_reals((), membership_values).tolist())
    for row in [row for row, kind in zip(rows, kinds, strict=False) if kind == _MEMBER]:
        row[3] = next(members, np.nan)
        while not np.isnan(row[3]) and not np.isnan(member := next(members, np.nan)):
            rows.append([*row[:3], member])
            row[2] = [len(rows) - 1, row[2][1]]
    features, tests, children, thresholds = map(np.array, zip(*rows, strict=True))
    return _lowered(
        *(tree_roots, features, tests, children, thresholds.astype(splits.dtype)),
        *((places, leaf_targetids, _reals((), leaf_weights)), _base(_reals((), None), n_targets)),
        aggregate=_AGGREGATES[aggregate_function],
        transform=TRANSFORMS[post_transform],
        keeps_type=1,
    )
