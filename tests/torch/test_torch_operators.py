"""The operators that PyTorch's database lacks, and the spellings and writes that it does not try."""

# ruff: noqa: E501

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from op_db_calls import leaves, plain

from pywebgl import torch as ours

# Each is evaluated with both packages. `x` is a 3 by 4 matrix, `image` has two channels, and `z` is complex.
CALLS = """
torch.sum(input=x, axis=1, keepdims=True), x.mean((0, 1)), x.std(False), x.max(other=-x), x.argmax(keepdim=True)
torch.zeros(size=(2, 1)), torch.ones([2, 3], dtype=torch.int8), torch.full((2,), True), torch.arange(end=3)
torch.arange(0, 1, 0.3), torch.arange(torch.tensor(3)), torch.eye(2, 3, requires_grad=True).requires_grad
x.view(size=(4, 3)), x.reshape(shape=[-1]), x.permute(dims=(1, 0)), x.expand(2, -1, -1), x.repeat(2, 1)
x.flip(0, 1), x.tile(2), x[None].squeeze(dim=0), x.split(split_size=2, dim=1), x.view(torch.int32)
torch.where(x > 0), torch.where(x > 0, 1.0, 0), x.nonzero(as_tuple=True), torch.repeat_interleave(ids)
torch.einsum(x, [0, 1], x, [2, 1], [2, 0]), torch.einsum("...j,kj->k", x, x), torch.chain_matmul(x, x.T, x)
torch.cat([x, torch.tensor([])]), torch.cat([ids, x[0]]), torch.stack([ids[0], x[0, 0].double()])
x.half().mul(1e5).isinf(), x.half().div(1e5), ids.byte() > 300, ids.int().sum(), ids.int().clamp(max=0.5)
(x / 0) // 2, torch.floor_divide(x / 0, ids[:, None]), (x / 0).div(-3, rounding_mode="floor"), torch.inf // x, x // torch.inf
torch.hann_window(5), torch.hamming_window(5, False, 0.6, 0.4), torch.blackman_window(4), torch.bartlett_window(1)
torch.kaiser_window(5, True, 3.0), x[:, :3].add(torch.eye(3)).slogdet(), torch.fft.fftfreq(5, 0.5), torch.fft.rfftfreq(4, dtype=torch.float64)
torch.vander(ids), torch.vander(x[0], 3, True), torch.frombuffer(bytearray(range(8)), dtype=torch.int16, offset=2)
x.is_same_size(x.T), x.is_signed(), ids.byte().is_signed(), x.is_conj(), x.is_neg(), x[0, 1].is_nonzero()
torch.select_copy(x, 1, 2), torch.split_copy(x, 2), torch.unsafe_split_with_sizes(x, [1, 2]), z.adjoint()
x.fill_diagonal_(7), x.T.clone().fill_diagonal_(1, wrap=True), z.clone().conj_physical_(), z.real, z.imag
torch.special.softmax(x, 1), torch.special.logsumexp(x, 0), torch.special.round(x), torch.special.log_softmax(x, 0)
torch.special.ndtri(torch.tensor([0, 1e-30, 1e-6, 0.049, 0.5, 1 - 1e-6, 1])), torch.special.xlogy(ids, ids)
torch.special.ndtri(torch.tensor([1e-300, 1e-20, 0.04], dtype=torch.float64)) * 1e3 % 1
torch.special.erfcx(x * 4 + 20), torch.special.log_ndtr(x * 100), torch.special.i0e(x * 900), torch.special.i1e(x * 900)
torch.linalg.cholesky_ex(torch.diag(ids - 1.0)).info, torch.linalg.inv_ex(torch.diag(ids * 1.0)).info
torch.linalg.matrix_exp(torch.stack([x[:, :3] * 3, x[:, :3] / 100]).double()), torch.linalg.matmul(x, x.T)
torch.relu(x), x.relu(), x.hardshrink(), x.prelu(x[0, :1]), torch.selu(x), torch.celu(x, 2.0), torch.threshold(x, 0, 5)
torch.relu_(x + 1), (x + 1).relu_(), torch.selu_(x + 1), torch.celu_(x + 1), torch.threshold_(x + 1, 0, 5)
torch.conv1d(image[0], image.view(4, 4, 2)[:, :, :1].mT.expand(4, 4, 4)), torch.conv2d(image, image), torch.conv3d(cube, cube)
torch.conv_transpose1d(x, x[:, None]), torch.conv_transpose2d(image[:, :1], image), torch.conv_transpose3d(cube, cube)
torch.avg_pool1d(x, 2), torch.adaptive_avg_pool1d(x, 3), torch.max_pool1d(x, 2), torch.max_pool2d(image, 2)
torch.max_pool3d(cube, 2), torch.group_norm(image, 2), torch.layer_norm(x, (4,)), torch.rms_norm(x, (4,))
torch.pixel_shuffle(image.view(1, 8, 2, 2), 2), torch.pixel_unshuffle(image, 2), torch.channel_shuffle(image, 2)
torch.cosine_similarity(x, x + 1), torch.pairwise_distance(x, -x), torch.pdist(x), torch.bilinear(x, x, image[0], None)
torch.embedding(x, ids), torch.dropout(x, 1.0, True), torch.alpha_dropout(x, 0.5, False)
torch.feature_alpha_dropout(x, 0.5, False), torch.fill_(x, 2), torch.zero_(ids), torch.index_put_(z, (ids[1:2],), z[1] + 1)
torch.clamp_(x + 0, 0, 1), torch.clip_(x + 0, 0), torch.clamp_min_(x + 0, 0), torch.clamp_max_(x + 0, 0)
torch.gcd_(ids + 4, ids), torch.lcm_(ids + 4, ids), torch.ldexp_(x[0], ids[:1]), torch.xlogy_(x.abs(), 2)
torch.addmv_(x[:, 0].clone(), x, x[0]), torch.conj_physical_(z)
x.diagonal(1).add_(10), x.T.diagonal(-2).zero_(), x
x.unfold(1, 2, 2)[:, 1].mul_(2), x.as_strided((2, 2), (1, 2), 1).neg_(), x
image[:, :, 1:].reshape(2, -1).zero_(), image
x.T.reshape(-1).zero_(), x.flip(0).zero_(), x.chunk(2, 1)[1].fill_(3), x.narrow(0, -1, 1).t_().add_(1), x
x.unsqueeze_(0).transpose_(0, 2).squeeze_(), image.resize_(2, 2), z.resize_as_(ids)
""".strip().splitlines()

# `torch.name_(x)`, for each of these.
UNARY_IN_PLACE = (
    "abs_ acos_ acosh_ arccos_ arccosh_ arcsin_ arcsinh_ arctan_ arctanh_ asin_ asinh_ atan_ atanh_ ceil_ cos_ "
    "cosh_ deg2rad_ erf_ erfc_ exp_ exp2_ expm1_ fix_ floor_ frac_ i0_ log_ log10_ log1p_ log2_ logit_ "
    "nan_to_num_ neg_ negative_ rad2deg_ reciprocal_ round_ rsqrt_ sigmoid_ sin_ sinc_ sinh_ sqrt_ square_ "
    "tan_ tanh_ trunc_"
)

BAD_CALLS = {
    "x.sum(colour=1)": "sum.*colour",
    "torch.rand(2, colour=1)": "rand.*colour",
    "x.uniform_(colour=1)": "uniform_.*colour",
    "torch.fft.fft2(x, colour=1)": "fft2.*colour",
    "torch.geqrf(x)": "geqrf",
    "torch.linalg.inv(x[:, :3] * 0).tolist()": "Singular",
    "x.sum(2)": "Dimension out of range",
    "x.gather(1, -ids[None]).tolist()": "gather: an index is out of range",
    "x.index_select(0, ids + 1).tolist()": "index_select: an index is out of range",
    "torch.view_as_real(z).zero_()": "read-only",
    "x.unfold(1, 3, 1).zero_()": "read-only",
    "ids.mean()": "mean.*floating point",
    "x.mm(x.T.double())": "same dtype",
}


def evaluated(torch, text):
    values = np.sin(np.arange(32, dtype=np.float32) * 1.7) * 2
    image = torch.tensor(values.reshape(1, 2, 4, 4))
    names = {
        "torch": torch,
        "x": torch.tensor(values[:12].reshape(3, 4)),
        "ids": torch.tensor([2, 0, 1]),
        "z": torch.tensor(values.view(np.complex64)[:4].reshape(2, 2)),
        "image": image,
        "cube": image[None].clone(),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [plain(torch, item) for item in leaves(eval(text, names))]


@pytest.mark.parametrize("text", [*CALLS, ", ".join(f"torch.{x}(x + 0)" for x in UNARY_IN_PLACE.split())])
def test_against_pytorch(text):
    import torch

    for at, (actual, expected) in enumerate(zip(evaluated(ours, text), evaluated(torch, text), strict=True)):
        np.testing.assert_allclose(actual, expected, 1e-4, 1e-6, err_msg=f"result {at}", strict=True)


@pytest.mark.parametrize("text", BAD_CALLS)
def test_errors_name_their_cause(text):
    errors = (AttributeError, IndexError, RuntimeError, TypeError, ValueError, ours.linalg.LinAlgError)
    with pytest.raises(errors, match=BAD_CALLS[text]):
        evaluated(ours, text)


@pytest.mark.parametrize(
    "arguments",
    [
        *("x, x + 1e-6", "x, x + 1e-3", "x, x + 1e-3, rtol=0, atol=1e-2", "x, x + 1, rtol=1", "x, x.T"),
        *(
            "x, x.double()",
            "x, x.double(), check_dtype=False",
            "x.double(), x.double() + 1e-6",
            "ids, ids + 1",
        ),
        *("x.log(), x.log()", "x.log(), x.log(), equal_nan=True", "x / 0, x / 0", "z, z + 1e-3j", "x, 1.0"),
        *(
            "[x, {1: ids}], [x, {1: ids}]",
            "[x], [x, x]",
            "{1: x}, {2: x}",
            "1.0, 1.0 + 1e-9",
            "1.0, 1.1",
            "1, 1.0",
        ),
        "x.T, x.T.contiguous(), check_stride=True",
    ],
)
def test_assert_close_decides_as_pytorch_does(arguments):
    import torch

    def verdict(package):
        try:
            evaluated(package, f"torch.testing.assert_close({arguments})")
        except (AssertionError, TypeError, ValueError) as error:
            return type(error)

    assert verdict(ours) is verdict(torch)


@pytest.mark.slow
def test_every_operator_has_a_test():
    """It is in the database, is another name for one that is, or is called by a test in this folder."""
    from op_db_calls import find
    from op_db_cases import database

    known = {name for x in database().values() for name in (x.name, *[alias.name for alias in x.aliases])}
    tested = {id(find(owner, name)) for name in known for owner in (ours, ours.Tensor)}
    words = set(re.findall(r"\w+", "".join(x.read_text() for x in Path(__file__).parent.glob("*.py"))))
    spaces = (ours, ours.Tensor, ours.linalg, ours.fft, ours.special, ours.signal.windows, ours.random)
    untested = [
        f"{owner.__name__}.{name}"
        for owner in spaces
        for name in getattr(owner, "__all__", None) or dir(owner)
        if "._ops." in f"{getattr(item := getattr(owner, name), '__module__', '')}."
        or owner not in spaces[:2]
        if not name.startswith("_")
        and id(item) not in tested
        and not {name, name.rstrip("_")} & (known | words)
    ]
    assert not untested
