// Long division, 55 places at a time, so the remainder is exact however large the quotient.
uvec2 f64_truncated_remainder(uvec2 a, uvec2 b) {
    if (!f64_is_finite(a) || f64_is_nan(b) || f64_is_zero(b)) return F64_NAN;
    if (u64_less(f64_abs(a), f64_abs(b))) return a;
    Ext x = ext_of(a), y = ext_of(b);
    uvec2 m = x.xy, rest;
    int places = int(x.z - y.z);
    for (int i = 0; i < ROUNDS(39) && places >= 0; i++) {
        f64_long_division(m, y.xy, min(places, 55), rest);
        m = u64_shift_left(rest, 11);
        places -= 55;
    }
    return f64_rounded(ext_normalised(m, ext_exponent(y), x.w));
}

bool f64_overshot(uvec2 rest, uvec2 b) { return !f64_is_zero(rest) && f64_is_negative(rest ^ b); }

uvec2 f64_floored_remainder(uvec2 a, uvec2 b) {
    uvec2 rest = f64_truncated_remainder(a, b);
    return f64_copysign(f64_overshot(rest, b) ? f64_add(rest, b) : rest, b);
}

// With the remainder taken away, the quotient is a whole number but for rounding. As in Python, a half goes down.
uvec2 f64_floored_quotient(uvec2 a, uvec2 b) {
    uvec2 rest = f64_is_zero(b) ? F64_ZERO : f64_truncated_remainder(a, b);
    uvec2 quotient = f64_divide(f64_subtract(a, rest), b);
    if (f64_overshot(rest, b)) quotient = f64_subtract(quotient, F64_ONE);
    uvec2 mask = f64_fraction_mask(quotient), fraction = quotient & mask;
    bool halfway = fraction != F64_ZERO && fraction == (mask ^ u64_shift_right(mask, 1));
    return f64_copysign(halfway ? f64_whole(quotient, f64_is_negative(quotient)) : f64_rint(quotient), a ^ b);
}
