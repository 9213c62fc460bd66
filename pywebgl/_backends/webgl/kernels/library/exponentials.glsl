// GLSL allows its exponential an error of 2e-5, and builds the others on it in ways that overflow.
// The polynomials here are minimax fits of relative error. ln 2 is split as 0.693115234375 + 3.1946183e-5,
// whose first part has 12 bits and so multiplies exactly.

// e^r - 1 for |r| <= ln(2) / 2.
vec4 expm1_near_zero(vec4 r) {
    return r + r * r * (0.49999997 + r * (0.16666543 + r * (0.0416672 + r * (0.008366538 + r * 0.0013882518))));
}

// e^(high + low) for |low| < 1, without rounding the sum. NaN is the caller's to pass on.
vec4 exp_of_sum(vec4 high, vec4 low) {
    high = min(max(high, -88.0 - low), 89.0 - low);
    vec4 n = floor((high + low) * 1.442695 + 0.5);
    vec4 r = opaque(high - n * 0.693115234375) + (low - n * 3.1946183e-5);
    return times_two_to(1.0 + expm1_near_zero(r), ivec4(n));
}

vec4 exp_of(vec4 x) { return keep_nan(x, exp_of_sum(x, vec4(0))); }

vec4 exp2_of(vec4 x) {
    vec4 limited = clamp(x, -127.0, 128.0), n = floor(limited + 0.5);
    return keep_nan(x, times_two_to(1.0 + expm1_near_zero(opaque(limited - n) * 0.6931472), ivec4(n)));
}

// e^x - 1 for |x| <= 20.
vec4 expm1_of_moderate(vec4 x) {
    vec4 n = floor(x * 1.442695 + 0.5), scale = intBitsToFloat((ivec4(n) + 127) << 23);
    return scale * expm1_near_zero(x - n * 0.6931472) + opaque(scale - 1.0);
}

vec4 expm1_of(vec4 x) {
    vec4 result = select(lessThan(abs(x), vec4(0.34)), expm1_near_zero(x), exp_of_sum(x, vec4(0)) - 1.0);
    return keep_nan(x, with_sign_of(result, x));
}

vec4 sigmoid_of(vec4 x) { return keep_nan(x, 1.0 / (1.0 + exp_of_sum(-x, vec4(0)))); }

vec4 tanh_of(vec4 x) {
    vec4 size = min(abs(x), 10.0), grown = expm1_of_moderate(size + size);
    // A GPU's quotient of equal numbers need not be exactly 1.
    return keep_nan(x, with_sign_of(min(grown / (grown + 2.0) + step(9.1, size), 1.0), x));
}

// e^|x| / 2, which is finite a little longer than e^|x|.
vec4 half_exp_of_size(vec4 x) { return exp_of_sum(abs(x), vec4(-0.6931472)); }

vec4 cosh_of(vec4 x) {
    vec4 larger = half_exp_of_size(x);
    return keep_nan(x, larger + 0.25 / larger);
}

vec4 sinh_of(vec4 x) {
    vec4 larger = half_exp_of_size(x), z = x * x;
    vec4 series = x + x * z * (1.0 / 6.0 + z * (1.0 / 120.0 + z * (1.0 / 5040.0)));
    return keep_nan(x, with_sign_of(select(lessThan(z, vec4(0.25)), series, larger - 0.25 / larger), x));
}

// 1 - e^(-x p(x)), which needs no branch and no division.
vec4 erf_of(vec4 x) {
    vec4 t = min(abs(x), 4.0);
    vec4 p = 0.00039240485 + t * (0.0010909603 + t * (-0.00031513599 + t * 3.0506184e-5));
    p = 1.1283792 + t * (0.636614 + t * (0.10284179 + t * (-0.019428004 + t * p)));
    return keep_nan(x, with_sign_of(expm1_of_moderate(-t * p), x));
}

vec4 erfc_of(vec4 x) {
    vec4 size = min(abs(x), 9.5), lead = leading_bits(size), t = 2.0 / (2.0 + size);
    vec4 p = -0.025176574 + t * (0.27597657 + t * (-0.48538235 + t * (0.28370133 + t * -0.05889065)));
    p = 0.28208768 + t * (0.28235346 + t * (0.24326113 + t * (0.20206936 + t * p)));
    vec4 tail = t * p * exp_of_sum(-lead * lead, opaque(lead - size) * (lead + size));
    tail = select(equal(size, vec4(0)), vec4(1), tail);
    return keep_nan(x, select(has_sign_bit(x), 2.0 - tail, tail));
}
