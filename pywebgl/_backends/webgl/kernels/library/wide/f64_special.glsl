// The error, gamma and Bessel functions of float64.

// erf(x) for x >= 0. `tail` is erfc(x), and `bell` is e^(-x^2).
Ext ext_erf(Ext x, out Ext tail, out Ext bell) {
    x = pick(ext_exponent(x) >= 5, ext_scaled(EXT_ONE, 5), x);
    Ext square = ext_multiply(x, x), four = ext_scaled(EXT_ONE, 2);
    bool small = ext_exponent(x) < -1;
    Ext lesser;
    bell = ext_exp(ext_negative(square));
    if (small) {
        lesser = ext_multiply(ext_multiply(x, EXT_TWO_OVER_ROOT_PI), ext_erf_series(square));
    } else {
        Ext scaled = ext_erfc_series(ext_divide(ext_subtract(x, four), ext_add(x, four)));
        lesser = ext_divide(ext_multiply(bell, scaled), ext_add(EXT_ONE, ext_scaled(x, 1)));
    }
    Ext other = ext_subtract(EXT_ONE, lesser);
    tail = pick(small, other, lesser);
    return pick(small, lesser, other);
}

uvec2 f64_erf(uvec2 a) {
    Ext tail, bell;
    return f64_odd_result(a, ext_erf(ext_of(f64_abs(a)), tail, bell));
}

uvec2 f64_erfc(uvec2 a) {
    Ext tail, bell, body = ext_erf(ext_of(f64_abs(a)), tail, bell);
    return f64_result(a, pick(f64_is_negative(a), ext_add(EXT_ONE, body), tail));
}

// Newton's steps on log erfc(x), which is nearly a parabola. They start from sqrt(-log(1 - y^2) pi / 4), which is
// less than a tenth short.
uvec2 f64_erfinv(uvec2 a) {
    Ext y = ext_of(f64_abs(a)), rest = ext_subtract(EXT_ONE, y), root_pi_over_two = ext_scaled(EXT_ROOT_PI, -1);
    Ext depth = ext_log2(ext_multiply(rest, ext_add(EXT_ONE, y)), ext_negative(ext_multiply(y, y)));
    Ext x = ext_multiply(ext_sqrt(ext_multiply(depth, EXT_LN2)), root_pi_over_two);
    for (int i = 0; i < ROUNDS(4); i++) {
        Ext tail, bell, body = ext_erf(x, tail, bell);
        Ext miss = pick(ext_exponent(y) < -1, ext_subtract(y, body), ext_subtract(tail, rest));
        Ext run = ext_divide(ext_multiply(tail, root_pi_over_two), bell);
        x = ext_add(x, ext_multiply(ext_log1p(ext_divide(miss, rest)), run));
    }
    uvec2 size = pick(f64_abs(a) == F64_ONE, F64_INFINITY, f64_rounded(x));
    return f64_if_within_one(a, f64_copysign(size, a));
}

// Under 8, the recurrence leads to 2 + f, which keeps the zeros at 1 and 2 exact. From 8 on it is Stirling's series.
// Negative numbers use gamma(-x) gamma(x) = -pi / (x sin(pi x)).
uvec2 f64_lgamma(uvec2 a) {
    Ext x = ext_of(f64_abs(a)), factor = EXT_ONE, sum;
    int n = 2;
    if (ext_exponent(x) < 3) {
        Ext f = ext_fraction(x, n);
        for (int i = 0; i < ROUNDS(6) && i < abs(n - 2); i++) {
            factor = ext_multiply(factor, ext_add(f, ext_of_int(pick(n < 2, 1 - i, 2 + i))));
        }
        sum = ext_multiply(ext_multiply(f, EXT_DIGAMMA_2), ext_lgamma_series(f));
    } else {
        Ext r = ext_divide(EXT_ONE, x);
        Ext rest = ext_multiply(ext_multiply(r, ext_scaled(EXT_THIRD, -2)), ext_stirling_series(ext_scaled(ext_multiply(r, r), 6)));
        Ext leading = ext_multiply(ext_subtract(x, EXT_HALF), ext_subtract(ext_log(x), EXT_ONE));
        sum = ext_add(leading, ext_add(rest, EXT_STIRLING_OFFSET));
    }
    sum = ext_add(sum, ext_flipped(ext_log(factor), pick(n < 2, F64_SIGN, 0u)));
    if (f64_is_negative(a)) {
        Ext r = ext_reduced_half_turns(x, n);
        sum = ext_negative(ext_add(sum, ext_log(ext_multiply(ext_multiply(x, ext_sine(r, n)), EXT_ONE_OVER_PI))));
    }
    bool pole = all(bvec2(f64_less_equal(a, F64_ZERO), f64_is_whole(a)));
    return pick(pole, F64_INFINITY, pick(any(bvec2(a == F64_ONE, a == F64_TWO)), F64_ZERO, f64_result(a, sum)));
}

// The first or `second` derivative of lgamma. The recurrence leads up to 8, where the asymptotic series holds.
// Negative numbers are reflected to 1 - x.
uvec2 f64_polygamma(uvec2 a, bool second) {
    bool reflected = f64_less(a, F64_ZERO);
    Ext x = pick(reflected, ext_subtract(EXT_ONE, ext_of(a)), ext_of(a)), sum = EXT_ZERO;
    for (int i = 0; i < ROUNDS(8) && ext_exponent(x) < 3; i++) {
        Ext r = ext_divide(EXT_ONE, x);
        sum = ext_add(sum, pick(second, ext_multiply(r, r), ext_negative(r)));
        x = ext_add(x, EXT_ONE);
    }
    Ext r = ext_divide(EXT_ONE, x), z = ext_multiply(r, r);
    if (second) {
        sum = ext_add(sum, ext_add(ext_scaled(z, -1), ext_multiply(r, ext_trigamma_series(ext_scaled(z, 6)))));
    } else {
        Ext rest = ext_multiply(ext_multiply(z, ext_scaled(EXT_THIRD, -2)), ext_digamma_series(ext_scaled(z, 6)));
        sum = ext_add(sum, ext_subtract(ext_log(x), ext_add(ext_scaled(r, -1), rest)));
    }
    if (reflected) {
        int quadrant;
        Ext pi = ext_scaled(EXT_HALF_PI, 1), angle = ext_reduced_half_turns(ext_of(a), quadrant);
        Ext pole = ext_divide(pi, ext_tangent(angle, quadrant));
        sum = pick(second, ext_subtract(ext_add(ext_multiply(pole, pole), ext_multiply(pi, pi)), sum), ext_add(sum, pole));
    }
    bool undefined = all(bvec3(reflected, f64_is_whole(a), !all(bvec2(second, f64_is_finite(a)))));
    return pick(undefined, F64_NAN, f64_result(a, sum));
}

// The modified Bessel function of order 0 or 1: its power series under 32, and its asymptotic series from there.
uvec2 f64_bessel_i(uvec2 a, int order) {
    Ext x = ext_of(f64_abs(a)), term = EXT_ONE, sum = EXT_ONE;
    bool small = ext_exponent(x) < 5;
    Ext ratio = pick(small, ext_scaled(ext_multiply(x, x), -2), ext_scaled(ext_divide(EXT_ONE, x), -3));
    for (int i = 0; i < ROUNDS(56) && ext_exponent(term) > ext_exponent(sum) - 60; i++) {
        int k = i + 1, top = pick(small, 1, (2 * k - 1) * (2 * k - 1) - 4 * order), bottom = pick(small, k * (k + order), k);
        term = ext_multiply(ext_multiply(term, ratio), ext_divide(ext_of_int(top), ext_of_int(bottom)));
        sum = ext_add(sum, term);
    }
    Ext factor = pick(order == 0, EXT_ONE, ext_scaled(x, -1));
    if (!small) factor = ext_divide(ext_exp(x), ext_multiply(EXT_ROOT_PI, ext_sqrt(ext_scaled(x, 1))));
    uvec2 size = pick(f64_is_finite(a), f64_rounded(ext_multiply(sum, factor)), f64_abs(a));
    return pick(order == 0, size, f64_copysign(size, a));
}
