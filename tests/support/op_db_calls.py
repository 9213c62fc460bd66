"""How one entry of PyTorch's operator database is called. The same code drives PyTorch and pywebgl.torch."""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np


class Data(NamedTuple):
    """A tensor, without either library."""

    values: np.ndarray
    requires_grad: bool = False


class Named(NamedTuple):
    """A constant of the `torch` namespace, such as a dtype, or a layer with its defaults."""

    name: str


class Case(NamedTuple):
    name: str
    label: str
    arguments: tuple  # the input, then the sample's other arguments
    keywords: dict
    variants: list  # those in which PyTorch takes this sample
    results: Any
    fields: tuple | None  # of a named tuple
    gradients: list | None
    is_view: bool
    noise: list  # for each result and gradient, how far PyTorch itself is from its answer in double precision


def _pseudo_inverse(torch, a, *factor, **options):
    a = a @ factor[0].mT if factor else a
    return torch.linalg.pinv(a + a.mH if options.get("hermitian") else a, **options)


def _hermitian(name):
    """Only the Hermitian part of the gradient by a Hermitian matrix means anything."""
    return lambda torch, a, **options: find(torch, name)((a + a.mH) / 2, **options)


def _table_first(name):
    return lambda torch, table, ids, **options: getattr(torch.nn.functional, name)(ids, table, **options)


def _fixed_fractions(rank):
    def pool(torch, x, *arguments, **options):
        shape = (*(1, *x.shape)[-rank - 2 : -rank], rank)
        fractions = torch.tensor(np.random.default_rng(0).random(shape)).to(x.dtype)
        function = getattr(torch.nn.functional, f"fractional_max_pool{rank}d")
        return function(x, *arguments, **{"_random_samples": fractions} | options)

    return pool


# Entries whose samples are not the arguments of the function of that name, or whose chance is taken away.
CALLS = {
    **dict.fromkeys(["T", "H", "mT", "mH"], None),
    "__getitem__": lambda torch, x, key: x[key],
    "where": lambda torch, x, condition, other, **options: torch.where(condition, x, other, **options),
    "resize_": lambda torch, x, size: x.clone().resize_(size).flatten()[: x.numel()],  # the rest is unset
    "resize_as_": lambda torch, x, other: x.clone().resize_as_(other).flatten()[: x.numel()],
    "zero_": lambda torch, x: x.clone().zero_(),
    # As the database does: a matrix of low rank stays one when its factors change. PyTorch's method is
    # random, and settles on one answer only after many rounds.
    "svd_lowrank": lambda torch, a, b, **options: torch.svd_lowrank(a @ b.mT, niter=60, **options),
    "pca_lowrank": lambda torch, a, b, **options: torch.pca_lowrank(a @ b.mT, niter=60, **options),
    **{name: _hermitian(name) for name in ("cholesky", "linalg.cholesky", "linalg.cholesky_ex")},
    "linalg.pinv": _pseudo_inverse,
    **{f"nn.functional.{name}": _table_first(name) for name in ("embedding", "embedding_bag")},
    **{f"nn.functional.fractional_max_pool{rank}d": _fixed_fractions(rank) for rank in (2, 3)},
    "nn.functional.scaled_dot_product_attention": lambda torch, *arguments, **options: (
        torch.nn.functional.scaled_dot_product_attention(*arguments, **options | {"dropout_p": 0.0})
    ),
    "nn.functional.multi_head_attention_forward": lambda torch, *arguments, **options: (
        torch.nn.functional.multi_head_attention_forward(*arguments[:10], 0.0, *arguments[11:], **options)
    ),
    "einsum": lambda torch, operands, equation: torch.einsum(equation, operands),
    "polygamma": lambda torch, x, n, **options: torch.polygamma(n, x, **options),
    "special.polygamma": lambda torch, x, n, **options: torch.special.polygamma(n, x, **options),
}
CALLS |= {name: lambda torch, x, name=name: getattr(x, name) for name in CALLS if CALLS[name] is None}
METHODS = {
    "where": lambda x, condition, other: x.where(condition, other),
    "polygamma": lambda x, n: x.polygamma(n),
}

# Their values are random or unset, so only shapes and types are compared here. The distributions have tests
# of their own, in test_torch_random.py and with the layers.
UNPREDICTABLE = {
    *["bernoulli", "cauchy", "exponential", "geometric", "log_normal", "multinomial", "normal", "uniform"],
    *["rand_like", "randint", "randint_like", "randn", "randn_like"],
    *["empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"],
    *[
        f"nn.functional.{name}"
        for name in ["alpha_dropout", "dropout", "dropout2d", "dropout3d", "feature_alpha_dropout", "rrelu"]
    ],
}


def _singular(torch, u, s, vh):
    k = s.shape[-1]
    return s, (u[..., :k] * s[..., None, :]) @ vh[..., :k, :], (u.mH @ u).detach(), (vh @ vh.mH).detach()


def _eigen(torch, result, *_, **__):
    values, vectors = result
    rebuilt = (vectors * values[..., None, :]) @ torch.linalg.inv(vectors)
    return (
        _spectrum(torch, values) if values.is_complex() else values,
        rebuilt,
        torch.linalg.vector_norm(vectors.detach(), dim=-2),
    )


def _spectrum(torch, values, *_, **__):
    return values.gather(-1, (values.real + 0.37 * values.imag).argsort(-1))


def _ranked(torch, result, x, *arguments, **options):
    """The values, and those that the indices lead to."""
    values, indices = result
    dim = options.get("dim", arguments[1] if len(arguments) > 1 else -1)
    if indices.ndim < x.ndim:
        values, indices = values.unsqueeze(dim), indices.unsqueeze(dim)
    return values.sort(dim)[0], x.gather(dim, indices).sort(dim)[0], indices * 0


def _old_svd(torch, result, x, some=True, compute_uv=True):
    return _singular(torch, result.U, result.S, result.V.mH)


def _qr(torch, result, *_, **__):
    q, r = result
    return (q @ r, (q.mH @ q).detach(), r.detach().abs()) if q.ndim > 1 else (q, r.detach().abs())


def _median(torch, result, x, dim=None, keepdim=False):
    return result if dim is None else _ranked(torch, result, x, 0, dim)


def _argsort(torch, result, x, *arguments, **options):
    dim = options.get("dim", arguments[0] if arguments else -1)
    return result if options.get("stable") else (x.gather(dim, result), result.sort(dim)[0])


def _sort(torch, result, x, *arguments, **options):
    return (
        result
        if options.get("stable")
        else (result[0], *_argsort(torch, result[1], x, *arguments, **options))
    )


# Where several answers are right, these turn any of them into what they all share: a factorisation's product
# and its factors' orthogonality, or the values to which tied indices lead. Gradients pass through them.
INVARIANTS = {
    "linalg.svd": lambda torch, result, *_, **__: _singular(torch, *result),
    "svd": _old_svd,
    "linalg.eig": _eigen,
    "linalg.eigh": _eigen,
    "linalg.eigvals": _spectrum,
    "linalg.qr": _qr,
    "qr": _qr,
    **dict.fromkeys(
        ["svd_lowrank", "pca_lowrank"], lambda torch, x, *_, **__: (x[0] * x[1][..., None, :]) @ x[2].mH
    ),
    "topk": _ranked,
    "kthvalue": _ranked,
    "median": _median,
    "nanmedian": _median,
    "mode": lambda torch, result, x, dim=-1, keepdim=False: _ranked(torch, result, x, 0, dim),
    "sort": _sort,
    "argsort": _argsort,
}


def find(owner, name):
    try:
        found = operator.attrgetter(name)(owner)
    except AttributeError:
        return None
    return found if callable(found) else None


def variants_of(torch, name, aliases=()):
    """The ways in which `torch` offers an entry."""
    ways = {}
    function, method = find(torch, name), None if "." in name else find(torch.Tensor, name)
    if name in CALLS and (function or ("." not in name and hasattr(torch.Tensor, name))):
        ways["function"] = functools.partial(CALLS[name], torch)
    elif function and not name.startswith("__"):
        ways["function"] = function
    if function and not name.startswith(("nn.", "signal.", "__")):
        ways["out"] = ways["function"]
    if method and not (name.endswith("_") and name in CALLS):
        ways["method"] = METHODS.get(name, method)
    if in_place := "." not in name and find(torch.Tensor, name + "_"):
        ways["in place"] = in_place
    return ways | {f"as {alias}": find(torch, alias) for alias in aliases if find(torch, alias)}


def mapped(function, item):
    """`item` with `function` applied to all that its lists, tuples and dictionaries hold."""
    if isinstance(item, dict):
        return {key: mapped(function, value) for key, value in item.items()}
    if isinstance(item, (list, tuple)) and not isinstance(item, (Data, Named)):
        return (list if isinstance(item, list) else tuple)(mapped(function, x) for x in item)
    return function(item)


def leaves(item):
    found = []
    mapped(found.append, item)
    return found


def _cotangent(torch, output, number):
    values = np.random.default_rng(number).uniform(0.5, 1.5, (2, *output.shape))
    values = values[0] + 1j * values[1] if output.is_complex() else values[0]
    return torch.tensor(np.asarray(values)).to(output.dtype)


class Outcome(NamedTuple):
    results: list
    fields: tuple | None
    gradients: list | None
    raw: Any
    first: Any


def run(torch, name, function, variant, arguments, keywords, differentiate):
    """Call `function`, and give what is to be compared."""
    inputs = []

    def built(item):
        if isinstance(item, Named):
            found = operator.attrgetter(item.name)(torch)
            return found() if item.name.startswith("nn.") else found
        if not isinstance(item, Data):
            return item
        tensor = torch.tensor(item.values)
        if item.requires_grad and differentiate:
            inputs.append(tensor.requires_grad_())
        return tensor

    arguments, keywords = mapped(built, (arguments, keywords))
    if variant == "in place":
        target = arguments[0].clone()
        raw = function(target, *arguments[1:], **keywords)
        assert raw is target, "an in-place method returns its tensor"
    elif variant == "out":
        out = mapped(lambda x: torch.zeros(0, dtype=x.dtype), function(*arguments, **keywords))
        raw = function(*arguments, **keywords, out=out)
        assert all(a is b for a, b in zip(leaves(raw), leaves(out), strict=True)), "out= is returned"
    else:
        raw = function(*arguments, **keywords)
    outputs = leaves(INVARIANTS[name](torch, raw, *arguments, **keywords) if name in INVARIANTS else raw)
    gradients = None
    if inputs:
        tracked = [(at, y) for at, y in enumerate(outputs) if getattr(y, "requires_grad", False)]
        gradients = [None] * len(inputs)
        if tracked:
            seeds = [_cotangent(torch, y, at) for at, y in tracked]
            gradients = torch.autograd.grad([y for _, y in tracked], inputs, seeds, allow_unused=True)
        gradients = [
            plain(torch, torch.zeros_like(x) if slope is None else slope)
            for x, slope in zip(inputs, gradients, strict=True)
        ]
    fields = getattr(type(raw), "__match_args__", None) if isinstance(raw, tuple) else None
    return Outcome([plain(torch, y) for y in outputs], fields, gradients, raw, arguments[0])


def plain(torch, item):
    if isinstance(item, torch.Tensor):
        item = item.detach()
        return np.array(item.clone().resolve_conj().resolve_neg().numpy())
    return item
