// Long division, 55 places at a time, so the remainder is exact however large the quotient.
uvec2 f64_truncated_remainder(uvec2 a, uvec2 b) {
    bool undefined = any(bvec3(!f64_is_finite(a), f64_is_nan(b), f64_is_zero(b)));
    Ext x = ext_of(a), y = ext_of(b);
    uvec2 m = x.xy, rest;
    int places = pick(undefined, -1, int(x.z - y.z));
    for (int i = 0; i < ROUNDS(39) && places >= 0; i++) {
        f64_long_division(m, y.xy, min(places, 55), rest);
        m = u64_shift_left(rest, 11);
        places -= 55;
    }
    uvec2 left = f64_rounded(ext_normalised(m, ext_exponent(y), x.w));
    return pick(undefined, F64_NAN, pick(u64_less(f64_abs(a), f64_abs(b)), a, left));
}

bool f64_overshot(uvec2 rest, uvec2 b) { return all(bvec2(!f64_is_zero(rest), f64_is_negative(rest ^ b))); }

uvec2 f64_floored_remainder(uvec2 a, uvec2 b) {
    uvec2 rest = f64_truncated_remainder(a, b);
    return f64_copysign(pick(f64_overshot(rest, b), f64_add(rest, b), rest), b);
}

// With the remainder taken away, the quotient is a whole number but for rounding. As in Python, a half goes down.
uvec2 f64_floored_quotient(uvec2 a, uvec2 b) {
    uvec2 rest = pick(any(bvec2(f64_is_zero(b), f64_is_infinite(a))), F64_ZERO, f64_truncated_remainder(a, b));
    uvec2 quotient = f64_divide(f64_subtract(a, rest), b);
    quotient = pick(f64_overshot(rest, b), f64_subtract(quotient, F64_ONE), quotient);
    uvec2 mask = f64_fraction_mask(quotient), fraction = quotient & mask;
    bool halfway = all(bvec2(fraction != F64_ZERO, fraction == (mask ^ u64_shift_right(mask, 1))));
    return f64_copysign(pick(halfway, f64_whole(quotient, f64_is_negative(quotient)), f64_rint(quotient)), a ^ b);
}
