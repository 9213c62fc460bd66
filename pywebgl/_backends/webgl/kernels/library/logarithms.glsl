// GLSL promises its logarithm only an absolute error near 1, and nothing outside its domain.

// m in [sqrt(1/2), sqrt(2)) such that x is m times 2 to the n.
vec4 split_exponent(vec4 x, out vec4 n) {
    ivec4 bits = floatBitsToInt(x), exponent = (bits - 0x3f3504f3) >> 23;
    n = vec4(exponent);
    return intBitsToFloat(bits - exponent * 0x800000);
}

// ln((1 + s) / (1 - s)) - 2s for |s| <= 0.1716: a minimax fit.
vec4 log_series_tail(vec4 s) {
    vec4 z = s * s;
    return s * z * (0.66666776 + z * (0.39977527 + z * 0.29872152));
}

// ln(1 + f) for 1 + f in [sqrt(1/2), sqrt(2)].
vec4 log1p_near_zero(vec4 f) {
    vec4 s = f / (2.0 + f);
    return f - (s * f - log_series_tail(s));
}

// The result for a normal positive x, and IEEE's answers for the rest.
vec4 with_log_limits(vec4 x, vec4 result) {
    ivec4 bits = floatBitsToInt(x);
    result = select(lessThan(bits, ivec4(0)), vec4(NAN), select(is_finite(x), result, x));
    return select(is_negligible(x), negated(vec4(INF)), result);
}

vec4 log_of(vec4 x) {
    vec4 n, m = split_exponent(x, n);
    return with_log_limits(x, n * 0.6931472 + log1p_near_zero(opaque(m - 1.0)));
}

vec4 log2_of(vec4 x) {
    vec4 n, m = split_exponent(x, n);
    return with_log_limits(x, n + log1p_near_zero(opaque(m - 1.0)) * 1.442695);
}

// The logarithm of a normal positive x to about 28 bits: the 12 that it returns, plus `low`.
vec4 log_in_two_parts(vec4 x, out vec4 low) {
    vec4 n, m = split_exponent(x, n);
    vec4 f = opaque(m - 1.0), s = f / (m + 1.0), s_high = leading_bits(s), f_high = leading_bits(f);
    vec4 s_low = (opaque(opaque(f - 2.0 * s_high) - s_high * f_high) - s_high * opaque(f - f_high)) / (m + 1.0);
    vec4 whole = n * 0.693115234375, small = opaque(2.0 * s_low + log_series_tail(s) + n * 3.1946183e-5);
    vec4 high = leading_bits(whole + 2.0 * s_high + small);
    low = opaque(opaque(whole - high) + 2.0 * s_high) + small;
    return high;
}

// In two parts, so that a power of ten gives a whole number.
vec4 log10_of(vec4 x) {
    vec4 low, high = log_in_two_parts(x, low);
    return with_log_limits(x, high * 0.434326171875 + opaque(low * 0.4342945 - high * 3.168997e-5));
}

vec4 log1p_of(vec4 x) {
    vec4 sum = opaque(1.0 + x), n, m = split_exponent(sum, n);
    vec4 result = n * 0.6931472 + log1p_near_zero(select(equal(n, vec4(0)), x, m - 1.0));
    return keep_nan(x, with_sign_of(with_log_limits(sum, result), x));
}

vec4 logaddexp_of(vec4 a, vec4 b) {
    vec4 gap = select(equal(a, b), vec4(0), abs(a - b));  // equal infinities have no difference
    return keep_nan(a, keep_nan(b, max(a, b) + log1p_of(exp_of_sum(-gap, vec4(0)))));
}

vec4 asinh_of(vec4 x) {
    vec4 size = abs(x);
    bvec4 huge = greaterThan(size, vec4(1e9));
    vec4 excess = select(huge, size, size + size * size / (1.0 + sqrt(1.0 + size * size)));
    return keep_nan(x, with_sign_of(log1p_of(excess) + vec4(huge) * 0.6931472, x));
}

vec4 acosh_of(vec4 x) {
    vec4 t = opaque(x - 1.0);
    bvec4 huge = greaterThan(x, vec4(1e9));
    vec4 result = log1p_of(select(huge, x, t + sqrt(t * (t + 2.0)))) + vec4(huge) * 0.6931472;
    return keep_nan(x, select(lessThan(x, vec4(1)), vec4(NAN), result));
}

vec4 atanh_of(vec4 x) {
    vec4 size = abs(x), result = 0.5 * log1p_of((size + size) / (1.0 - size));
    return keep_nan(x, with_sign_of(select(greaterThan(size, vec4(1)), vec4(NAN), result), x));
}
