"""Derives the constants and polynomials of the float64 shader functions. Run this file to rewrite them."""

import struct
import textwrap
from pathlib import Path

import mpmath as mp

TARGET = Path(__file__).parents[2] / "pywebgl/_backends/webgl/kernels/library/wide/f64_constants.glsl"

HEADER = """\
// Written by tests/support/float64_constants.py. A series is mpmath's Chebyshev fit to its function less 1,
// with the fewest terms that are within 2^-62. Coefficients are signed units of 2^-63, highest power first.
"""

CONSTANTS = {
    "THIRD": "mpf(1) / 3",
    "LN2": "log(2)",
    "LOG2_E": "1 / log(2)",
    "LOG10_2": "log10(2)",
    "HALF_PI": "pi / 2",
    "ONE_OVER_PI": "1 / pi",
    "ROOT_PI": "sqrt(pi)",
    "TWO_OVER_ROOT_PI": "2 / sqrt(pi)",
    "DIGAMMA_2": "digamma(2)",
    "STIRLING_OFFSET": "(log(2 * pi) - 1) / 2",
}

# A function of x, what x is in terms of the series' variable z, and the range of z.
SERIES = {
    "exp2": ("expm1(x) / x", "z * log(2)", -0.5, 0.5001),
    "atanh": ("atanh(x) / x", "sqrt(z)", 0, 0.0295),
    "sin": ("sin(x) / x", "sqrt(z)", 0, 0.617),
    "cos": ("cos(x)", "sqrt(z)", 0, 0.617),
    "atan": ("atan(x) / x", "sqrt(z)", 0, 0.25),
    "erf": ("erf(x) / x * sqrt(pi) / 2", "sqrt(z)", 0, 0.25),
    "erfc": ("erfc(x) * exp(x * x) * (1 + 2 * x)", "4 * (1 + z) / (1 - z)", -0.778, 0.778),
    "lgamma": ("loggamma(2 + x) / x / digamma(2)", "z", -0.5, 0.5001),
    "stirling": ("(loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2) * 12 * x", "8 / sqrt(z)", 0, 1),
    "digamma": ("(log(x) - 0.5 / x - digamma(x)) * 12 * x * x", "8 / sqrt(z)", 0, 1),
    "trigamma": ("(psi(1, x) - 0.5 / x / x) * x", "8 / sqrt(z)", 0, 1),
}


def _value(formula, **variables):
    return eval(formula, dict(vars(mp)), variables)


def _words(number):
    return f"{number & 0xFFFFFFFF:#010x}u, {number >> 32 & 0xFFFFFFFF:#010x}u"


def _table(kind, name, items, in_a_line):
    rows = [", ".join(items[at : at + in_a_line]) for at in range(0, len(items), in_a_line)]
    body = textwrap.indent(",\n".join(rows), "    ")
    return f"const {kind} {name}[{len(items)}] = {kind}[](\n{body});\n"


def _constant(name, formula):
    fraction, exponent = mp.frexp(_value(formula))
    significand = _words(int(mp.nint(fraction * 2**64)))
    return f"const Ext EXT_{name} = Ext({significand}, {(exponent - 1) % 2**32:#x}u, 0u);  // {formula}\n"


def _float64(name, formula):
    bits = int.from_bytes(struct.pack("<d", float(_value(formula))), "little")
    return f"const uvec2 F64_{name} = uvec2({_words(bits)});  // {formula}\n"


def _fit(function, low, high):
    for count in range(5, 40):
        coefficients, error = mp.chebyfit(function, [low, high], count, error=True)
        if error < 2**-62:
            assert max(map(abs, coefficients)) < 1
            return coefficients
    raise ArithmeticError("no polynomial is close enough")


def _series(name, formula, argument, low, high):
    # The ends are avoided, where a formula may be 0 / 0.
    coefficients = _fit(lambda z: _value(formula, x=_value(argument, z=z)) - 1, low + mp.mpf(2) ** -70, high)
    table = f"EXT_{name.upper()}_TERMS"
    terms = [f"uvec2({_words(int(mp.nint(c * 2**63)))})" for c in coefficients]
    return f"""
// {formula} at x = {argument}, for z from {low} to {high}.
{_table("uvec2", table, terms, 3)}
Ext ext_{name}_series(Ext z) {{
    uvec3 variable = ext_variable(z);
    uvec2 sum = {table}[0];
    for (int i = 0; i < ROUNDS({len(terms) - 1}); i++) {{
        sum = ext_horner_step(sum, variable, {table}[i + 1]);
    }}
    return ext_one_plus(sum);
}}
"""


def source():
    with mp.workprec(1300):
        digits = int(2 / mp.pi * 2 ** (32 * 36))
    words = [f"{digits >> 32 * at & 0xFFFFFFFF:#010x}u" for at in reversed(range(39))]
    with mp.workprec(200):
        return "".join(
            [
                HEADER + "\n",
                _float64("DEGREE", "pi / 180"),
                _float64("RADIAN", "180 / pi"),
                *[_constant(*item) for item in CONSTANTS.items()],
                "\n// The binary digits of 2 / pi. Three words lie before the point.\n",
                _table("uint", "EXT_TWO_OVER_PI_WORDS", words, 8),
                *[_series(name, *row) for name, row in SERIES.items()],
            ]
        )


if __name__ == "__main__":
    TARGET.write_text(source())
