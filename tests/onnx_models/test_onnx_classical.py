"""scikit-learn's models as skl2onnx exports them by default, against onnxruntime."""

import warnings

import numpy as np
import pytest
from model_text import normal, reference

from pywebgl.onnx import InferenceSession

X = normal(60, 4) * np.float32([1, 2, 0.5, 3])
SCORE = X[:, 0] * X[:, 1] + X[:, 2]
TARGETS = {
    "two": (SCORE > 0) * 7 + 2,
    "words": np.array(["low", "middle", "high"])[np.digitize(SCORE, [-0.5, 0.5])],
    "yes or no": np.where(SCORE > 0, "yes", "no"),
    "real": SCORE,
    "pairs": X[:, :2] * X[:, 2:],
}
CLASSIFIERS = (
    *("LogisticRegression", "LinearSVC", "RidgeClassifier", "SGDClassifier", "MLPClassifier"),
    *("DecisionTreeClassifier", "RandomForestClassifier", "GradientBoostingClassifier"),
)
CASES = [
    *((name, target) for name in CLASSIFIERS for target in ("two", "words")),
    *((name, "real") for name in ("Ridge", "ExtraTreesRegressor", "GradientBoostingRegressor")),
    *((name, "pairs") for name in ("LinearRegression", "RandomForestRegressor")),
    *(
        (f"{name} LogisticRegression", "yes or no")
        for name in ("StandardScaler", "MinMaxScaler", "RobustScaler")
    ),
    *((name, "real") for name in ("Normalizer", "Binarizer", "SimpleImputer", "SelectKBest")),
    *((name, "real") for name in ("OneHotEncoder", "OrdinalEncoder")),
]


def exported(names, target):
    from skl2onnx import to_onnx
    from sklearn.pipeline import make_pipeline
    from sklearn.utils import all_estimators

    settings = {"n_estimators": 5, "random_state": 0, "k": 2, "max_iter": 30}
    parts = [dict(all_estimators())[name]() for name in names.split()]
    for part in parts:
        part.set_params(**{key: value for key, value in settings.items() if key in part.get_params()})
    x, unseen = X, normal(9, 4, seed=1)
    if "Encoder" in names:
        x = np.stack([TARGETS["words"], TARGETS["yes or no"]], 1).astype(object)
        unseen = x[:9]
    if "Imputer" in names:
        unseen[::2, 1] = np.nan
    with warnings.catch_warnings(action="ignore"):
        fitted = (make_pipeline(*parts) if parts[1:] else parts[0]).fit(
            x, TARGETS["two" if names == "SelectKBest" else target]
        )
        model = to_onnx(fitted, x[:1]).SerializeToString()
    return model, {"X": unseen}, reference(model, {"X": unseen})


def check(model, feed, expected):
    for result, wanted in zip(InferenceSession(model).run(None, feed), expected, strict=True):
        if isinstance(wanted, list):
            assert result == [pytest.approx(row, abs=1e-5) for row in wanted]
        elif wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, 1e-5, 1e-5, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


@pytest.mark.parametrize("names, target", CASES)
def test_exports_on_numpy(names, target):
    check(*exported(names, target))


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize(
    "names, target", [("StandardScaler LogisticRegression", "words"), ("GradientBoostingClassifier", "two")]
)
def test_exports_on_the_gpu(host, names, target):
    check(*host(exported, names, target))


def ml_node(name, version, element, outputs=1, **attributes):
    from onnx import ValueInfoProto, helper

    names = [f"y{at}" for at in range(outputs)]
    node = helper.make_node(name, ["X"], names, domain="ai.onnx.ml", **attributes)
    inputs = [helper.make_tensor_value_info("X", element, [None, 4])]
    graph = helper.make_graph([node], "g", inputs, [ValueInfoProto(name=name) for name in names])
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", version)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


def stumps(mode, **attributes):
    """Two trees of one test each."""
    return {
        "nodes_treeids": [0, 0, 0, 1, 1, 1],
        "nodes_nodeids": [0, 1, 2] * 2,
        "nodes_featureids": [0, 0, 0, 1, 0, 0],
        "nodes_modes": [mode, "LEAF", "LEAF"] * 2,
        "nodes_values": [1.0, 0, 0] * 2,
        "nodes_truenodeids": [1, 0, 0] * 2,
        "nodes_falsenodeids": [2, 0, 0] * 2,
        "nodes_missing_value_tracks_true": [0, 0, 0, 1, 0, 0],
        "target_treeids": [0, 0, 1, 1],
        "target_nodeids": [1, 2, 1, 2],
        "target_ids": [0, 1, 0, 0],
        "target_weights": [0.1, 0.2, 0.4, -0.3],
        "n_targets": 2,
    } | attributes


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("mode", ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"])
def test_each_comparison_with_ties_and_missing_values(mode, aggregate):
    attributes = stumps(f"BRANCH_{mode}", aggregate_function=aggregate, base_values=[1.0, 0.0])
    model = ml_node("TreeEnsembleRegressor", 3, 1, **attributes)
    feed = {"X": np.float32([[a, b, 0, 0] for a in (0, 1, 2, np.nan) for b in (0, 1, 2, np.nan)])}
    check(model, feed, reference(model, feed))


@pytest.mark.parametrize("transform", ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"])
def test_each_transform(transform):
    model = ml_node("TreeEnsembleRegressor", 3, 1, **stumps("BRANCH_LEQ", post_transform=transform))
    check(model, {"X": X}, reference(model, {"X": X}))


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC"])
def test_a_linear_classifier_with_one_score_for_two_classes(transform):
    attributes = {"coefficients": [1.0, 2, 3, 4], "intercepts": [0.5], "classlabels_ints": [4, 9]}
    model = ml_node("LinearClassifier", 1, 1, 2, post_transform=transform, **attributes)
    check(model, {"X": X}, reference(model, {"X": X}))


@pytest.mark.parametrize(
    "change, message",
    [
        ({"nodes_truenodeids": [0] * 6}, "cycle"),
        ({"nodes_truenodeids": [5] * 6}, r"no \(tree, node\)"),
        ({"target_ids": [0, 1, 0, 2]}, "target that it lacks"),
    ],
)
def test_a_bad_tree_is_refused_at_load(change, message):
    with pytest.raises(ValueError, match=message):
        InferenceSession(ml_node("TreeEnsembleRegressor", 3, 1, **stumps("BRANCH_LEQ", **change)))
