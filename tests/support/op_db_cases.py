"""Turns PyTorch's operator database into plain data: each sample, with PyTorch's results and gradients."""

import functools
import warnings

import numpy as np
import torch
from op_db_calls import Case, Data, Named, leaves, mapped, run, variants_of

TYPES = ("float32", "float64", "int64", "bool", "complex64")

# On their samples PyTorch's own float32 loses more digits than the tolerance allows.
_ILL_CONDITIONED = {
    *("cov", "linalg.householder_product", "logcumsumexp"),
    *("nn.functional.ctc_loss", "nn.functional.layer_norm"),
}


@functools.cache
def database():
    from torch.testing._internal.common_methods_invocations import op_db

    return {entry.full_name: entry for entry in op_db}


@functools.cache
def entries():
    """Each entry's full name, and the name of its operator."""
    return {full_name: entry.name for full_name, entry in database().items()}


def _encoded(item):
    if isinstance(item, torch.Tensor):
        return Data(np.array(item.detach().resolve_conj().resolve_neg().numpy()), item.requires_grad)
    if isinstance(item, (torch.dtype, torch.layout, torch.memory_format)):
        return Named(str(item).removeprefix("torch."))
    if isinstance(item, torch.nn.Module):
        return Named(f"nn.{type(item).__name__}")
    return "cpu" if isinstance(item, torch.device) else item


def _spread(samples, most):
    if most is None or len(samples) <= most:
        return list(enumerate(samples))
    return [(at, samples[at]) for at in np.linspace(0, len(samples) - 1, most + 1)[1:].round().astype(int)]


def _is_view(outcome):
    first, result = outcome.first, (leaves(outcome.raw) or [None])[0]
    if not (isinstance(first, torch.Tensor) and isinstance(result, torch.Tensor) and result.numel()):
        return False
    return result.untyped_storage().data_ptr() == first.untyped_storage().data_ptr()


def _in_double(item):
    is_inexact = isinstance(item, Data) and item.values.dtype.kind in "fc"
    return item._replace(values=np.asarray(item.values * np.float64(1))) if is_inexact else item


def _forms(items):
    return [
        (tuple(getattr(x, "shape", ())), str(getattr(x, "dtype", "")).removeprefix("torch.")) for x in items
    ]


def _case(entry, label, sample, differentiate):
    arguments, keywords = mapped(_encoded, ((sample.input, *sample.args), sample.kwargs))
    outcomes, errors = {}, []
    for variant, function in variants_of(torch, entry.name, [x.name for x in entry.aliases]).items():
        for with_gradients in (True, False) if differentiate and not outcomes else (False,):
            try:
                outcomes[variant] = run(
                    torch, entry.name, function, variant, arguments, keywords, with_gradients
                )
                break
            except Exception as error:  # PyTorch does not take the sample in this form
                errors.append(error)
    if not outcomes:
        raise NotImplementedError(f"PyTorch itself cannot run {label}: {errors}")
    main = next(iter(outcomes.values()))
    alike = [
        variant
        for variant, outcome in outcomes.items()
        if _forms(outcome.results) == _forms(main.results)
        and (variant != "in place" or _forms([outcome.first]) == _forms(main.results) or _is_view(main))
    ]
    results = mapped(_encoded, main.results)
    answers = [*main.results, *(main.gradients or ())]
    noise = [0.0] * len(answers)
    if entry.name in _ILL_CONDITIONED:
        function, doubles = (
            variants_of(torch, entry.name)[alike[0]],
            mapped(_in_double, (arguments, keywords)),
        )
        exact = run(torch, entry.name, function, alike[0], *doubles, differentiate)
        pairs = zip(answers, [*exact.results, *(exact.gradients or ())], strict=True)
        noise = [float(np.nan_to_num(abs(a - b)).max(initial=0)) for a, b in pairs]
    return Case(
        entry.name,
        label,
        arguments,
        keywords,
        alike,
        results,
        main.fields,
        main.gradients,
        _is_view(main),
        noise,
    )


def cases(full_name, most=(None, None)):
    """The cases of an entry. `most` caps the evenly spaced samples of float32, and of each other type.

    A sample that NumPy cannot hold, such as a sparse or bfloat16 one, is the text of that error.
    """
    entry, found = database()[full_name], []
    types = [name for name in TYPES if getattr(torch, name) in entry.supported_dtypes("cpu")]
    with warnings.catch_warnings(), torch.random.fork_rng([]):
        warnings.simplefilter("ignore")
        for name in types:
            dtype, cap = getattr(torch, name), most[name != types[0]]
            if cap == 0:
                continue
            differentiate = entry.supports_autograd and dtype in entry.supported_backward_dtypes("cpu")
            differentiate &= dtype.is_floating_point or dtype.is_complex
            torch.manual_seed(0)
            # Not `sample_inputs`, which inspects the whole stack of calls and is slow under pytest.
            samples = list(entry.sample_inputs_func(entry, "cpu", dtype, differentiate))
            for number, sample in _spread(samples, cap):
                try:
                    found.append(_case(entry, f"{full_name} {name} #{number}", sample, differentiate))
                except (TypeError, RuntimeError) as error:
                    found.append(str(error)[:300])
    return found


def bad_calls(full_name):
    """The arguments and keywords of the calls that the database says must raise."""
    entry, found = database()[full_name], []
    if entry.error_inputs_func is None:
        return found
    with warnings.catch_warnings(), torch.random.fork_rng([]):
        warnings.simplefilter("ignore")
        for error in entry.error_inputs_func(entry, "cpu"):
            sample = error.sample_input
            try:
                arguments, keywords = mapped(_encoded, ((sample.input, *sample.args), sample.kwargs))
            except (TypeError, RuntimeError, ValueError):
                continue
            variant, function = next(iter(variants_of(torch, entry.name).items()), (None, None))
            try:
                run(torch, entry.name, function, variant, arguments, keywords, False)
            except TypeError:  # a number for a tensor, and the like, which pywebgl often takes
                continue
            except Exception as raised:  # some fail only for their strides, which plain data lacks
                found.append((arguments, keywords, str(raised)[:100]))
    return found
