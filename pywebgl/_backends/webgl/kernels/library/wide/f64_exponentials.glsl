// Exponentials, logarithms, powers and hyperbolic functions of float64.

// 2^a, and 2^a - 1 without cancellation.
Ext ext_exp2(Ext a, out Ext excess) {
    int n;
    Ext f = ext_fraction(pick(ext_exponent(a) < 15, a, Ext(0u, F64_SIGN, 15u, a.w)), n);
    Ext near_zero = ext_multiply(ext_multiply(f, EXT_LN2), ext_exp2_series(f));
    Ext power = ext_scaled(ext_add(near_zero, EXT_ONE), n);
    excess = pick(n == 0, near_zero, ext_subtract(power, EXT_ONE));
    return power;
}

Ext ext_exp2(Ext a) {
    Ext excess;
    return ext_exp2(a, excess);
}

Ext ext_exp(Ext a) { return ext_exp2(ext_multiply(a, EXT_LOG2_E)); }

Ext ext_expm1(Ext a) {
    Ext excess;
    ext_exp2(ext_multiply(a, EXT_LOG2_E), excess);
    return excess;
}

// log2 |a|, where `excess` is |a| - 1 as well as the caller knows it. With |a| = 2^n (1 + f) and
// s = f / (2 + f), that is n + 2 atanh(s) / ln 2.
Ext ext_log2(Ext a, Ext excess) {
    int n = ext_exponent(a) + int(a.y > 0xb504f333u);  // the square root of 2
    Ext f = pick(n == 0, excess, ext_subtract(ext_scaled(ext_abs(a), -n), EXT_ONE));
    Ext s = ext_divide(f, ext_add(f, EXT_TWO));
    Ext part = ext_multiply(ext_multiply(s, ext_scaled(EXT_LOG2_E, 1)), ext_atanh_series(ext_multiply(s, s)));
    Ext whole = ext_of_int(n);
    return pick(abs(n) > EXT_FAR / 4, ext_scaled(whole, EXT_FAR), pick(n == 0, part, ext_add(whole, part)));
}

Ext ext_log2(Ext a) { return ext_log2(a, ext_subtract(ext_abs(a), EXT_ONE)); }
Ext ext_log(Ext a) { return ext_multiply(ext_log2(a), EXT_LN2); }
Ext ext_log1p(Ext a) { return ext_multiply(ext_log2(ext_add(a, EXT_ONE), a), EXT_LN2); }

// The rounded result of a function of a. An odd function's is given for |a|.
uvec2 f64_result(uvec2 a, Ext result) { return f64_keep_nan(a, f64_rounded(result)); }
uvec2 f64_odd_result(uvec2 a, Ext result) { return f64_copysign(f64_result(a, result), a); }

// NaN unless a is in the function's domain.
uvec2 f64_if_from(uvec2 a, uvec2 lowest, uvec2 result) { return pick(f64_less_equal(lowest, a), result, F64_NAN); }
uvec2 f64_if_within_one(uvec2 a, uvec2 result) { return pick(u64_less(F64_ONE, f64_abs(a)), F64_NAN, result); }

uvec2 f64_exp(uvec2 a) { return f64_result(a, ext_exp(ext_of(a))); }
uvec2 f64_exp2(uvec2 a) { return f64_result(a, ext_exp2(ext_of(a))); }
uvec2 f64_expm1(uvec2 a) { return f64_result(a, ext_expm1(ext_of(a))); }

uvec2 f64_sigmoid(uvec2 a) {
    return f64_result(a, ext_divide(EXT_ONE, ext_add(EXT_ONE, ext_exp(ext_negative(ext_of(a))))));
}

uvec2 f64_log(uvec2 a) { return f64_if_from(a, F64_ZERO, f64_rounded(ext_log(ext_of(a)))); }
uvec2 f64_log2(uvec2 a) { return f64_if_from(a, F64_ZERO, f64_rounded(ext_log2(ext_of(a)))); }
uvec2 f64_log10(uvec2 a) { return f64_if_from(a, F64_ZERO, f64_rounded(ext_multiply(ext_log2(ext_of(a)), EXT_LOG10_2))); }
uvec2 f64_log1p(uvec2 a) { return f64_if_from(a, f64_negative(F64_ONE), f64_rounded(ext_log1p(ext_of(a)))); }

uvec2 f64_logaddexp(uvec2 a, uvec2 b) {
    Ext gap = ext_abs(ext_subtract(ext_of(a), ext_of(b)));
    uvec2 larger = f64_max(a, b);
    return f64_result(larger, ext_add(ext_of(larger), ext_log1p(ext_exp(ext_negative(gap)))));
}

uvec2 f64_power(uvec2 a, uvec2 b) {
    uvec2 size = pick(f64_abs(a) == F64_ONE, F64_ONE, f64_rounded(ext_exp2(ext_multiply(ext_log2(ext_of(a)), ext_of(b)))));
    bool whole = f64_is_whole(b), odd = all(bvec2(whole, f64_is_odd(b)));
    bool imaginary = all(bvec4(f64_is_negative(a), f64_is_finite(a), !f64_is_zero(a), !whole));
    uvec2 power = pick(any(bvec2(imaginary, f64_unordered(a, b))), F64_NAN, f64_flipped(size, pick(odd, f64_sign_bit(a), 0u)));
    return pick(any(bvec2(f64_is_zero(b), a == F64_ONE)), F64_ONE, power);
}

// The exponent is divided apart, so that a large one costs no accuracy.
uvec2 f64_cbrt(uvec2 a) {
    Ext x = ext_of(a);
    int n = (ext_exponent(x) + 3 * EXT_FAR) / 3 - EXT_FAR;
    return f64_odd_result(a, ext_scaled(ext_exp2(ext_multiply(ext_log2(ext_scaled(x, -3 * n)), EXT_THIRD)), n));
}

uvec2 f64_cube(uvec2 a) {
    Ext x = ext_of(a);
    return f64_result(a, ext_multiply(x, ext_multiply(x, x)));
}

uvec2 f64_hypot(uvec2 a, uvec2 b) {
    Ext x = ext_of(a), y = ext_of(b);
    uvec2 size = f64_rounded(ext_sqrt(ext_add(ext_multiply(x, x), ext_multiply(y, y))));
    return pick(any(bvec2(f64_is_infinite(a), f64_is_infinite(b))), F64_INFINITY, pick(f64_unordered(a, b), F64_NAN, size));
}

uvec2 f64_sinh(uvec2 a) {
    Ext excess, power = ext_exp2(ext_multiply(ext_of(f64_abs(a)), EXT_LOG2_E), excess);
    return f64_odd_result(a, ext_scaled(ext_add(excess, ext_divide(excess, power)), -1));
}

uvec2 f64_cosh(uvec2 a) {
    Ext power = ext_exp(ext_of(a));
    return f64_result(a, ext_scaled(ext_add(power, ext_divide(EXT_ONE, power)), -1));
}

uvec2 f64_tanh(uvec2 a) {
    Ext excess = ext_expm1(ext_scaled(ext_of(f64_abs(a)), 1));
    return f64_odd_result(a, ext_divide(excess, ext_add(excess, EXT_TWO)));
}

uvec2 f64_asinh(uvec2 a) {
    Ext x = ext_of(f64_abs(a)), square = ext_multiply(x, x);
    Ext beyond = ext_divide(square, ext_add(EXT_ONE, ext_sqrt(ext_add(EXT_ONE, square))));
    return f64_odd_result(a, ext_log1p(ext_add(x, beyond)));
}

uvec2 f64_acosh(uvec2 a) {
    Ext t = ext_subtract(ext_of(a), EXT_ONE);
    return f64_if_from(a, F64_ONE, f64_rounded(ext_log1p(ext_add(t, ext_sqrt(ext_multiply(t, ext_add(t, EXT_TWO)))))));
}

uvec2 f64_atanh(uvec2 a) {
    Ext x = ext_of(f64_abs(a)), twice = ext_log1p(ext_divide(ext_scaled(x, 1), ext_subtract(EXT_ONE, x)));
    return f64_if_within_one(a, f64_odd_result(a, ext_scaled(twice, -1)));
}
