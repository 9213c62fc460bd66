"""Where a mutated model may give another result than onnxruntime's, and why."""

from mutants import has_extreme_floats

RANDOM = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}


def has_exact_values(mutant):
    if "weights.safetensors" in mutant.files:
        return True
    return not (RANDOM | {"Dropout"}) & set(mutant.operators) and not has_extreme_floats(mutant)


def reason(mutant, found, ours, theirs):
    if found.startswith("values") and not has_exact_values(mutant):
        return "random numbers, or floats at the edge of their range"
    return None


def suits_the_browser(outcome):
    return True
