// Circular functions of float64, and their inverses.

// r in [-pi/4, pi/4] such that |x| is r + quadrant * pi/2. This is Payne and Hanek's reduction: only 192 digits
// of 2 / pi affect the product modulo 4. No float64 is within 2^-62 of a quarter turn, so 128 bits of it are enough.
Ext ext_reduced_angle(Ext x, out int quadrant) {
    int start = clamp(ext_exponent(x), -1, 1023) + 31, up = start & 31;
    uvec4 turns = uvec4(0);
    uvec2 carry = F64_ZERO;
    uint below = EXT_TWO_OVER_PI_WORDS[(start >> 5) + 6];
    for (int i = 0; i < ROUNDS(6); i++) {
        uint above = EXT_TWO_OVER_PI_WORDS[(start >> 5) + 5 - i], word = above << up | below >> 1 >> (31 - up);
        uvec2 low = u64_add(u64_product(word, x.x), uvec2(carry.x, 0u));
        carry = u64_add(u64_product(word, x.y), u64_add(uvec2(low.y, 0u), uvec2(carry.y, 0u)));
        turns = uvec4(turns.yzw, low.x);
        below = above;
    }
    bool small = ext_exponent(x) < -1;
    quadrant = pick(small, 0, int((turns.w + 0x20000000u) >> 30));
    uint over = turns.w << 2 & F64_SIGN;
    turns = pick(over != 0u, ~turns, turns);
    turns.w &= 0x3fffffffu;
    Ext fraction = ext_add(ext_normalised(turns.zw, 1, over), ext_normalised(turns.xy, -63, over));
    return pick(small, ext_abs(x), ext_multiply(fraction, EXT_HALF_PI));
}

// The same for pi |x|.
Ext ext_reduced_half_turns(Ext x, out int quadrant) {
    int whole_turns = clamp(ext_exponent(x), 0, 63);
    Ext rest = pick(whole_turns == 0, ext_abs(x), ext_normalised(u64_shift_left(x.xy, whole_turns), 0, 0u));
    return ext_multiply(ext_fraction(ext_scaled(rest, 1), quadrant), EXT_HALF_PI);
}

// The sine of r + quadrant * pi/2.
Ext ext_sine(Ext r, int quadrant) {
    Ext z = ext_multiply(r, r), size;
    if ((quadrant & 1) == 0) size = ext_multiply(r, ext_sin_series(z));
    else size = ext_cos_series(z);
    return ext_flipped(size, uint(quadrant & 2) << 30);
}

Ext ext_tangent(Ext r, int quadrant) {
    Ext z = ext_multiply(r, r), sine = ext_multiply(r, ext_sin_series(z)), cosine = ext_cos_series(z);
    bool even = (quadrant & 1) == 0;
    return ext_divide(pick(even, sine, ext_negative(cosine)), pick(even, cosine, sine));
}

uvec2 f64_periodic_result(uvec2 a, Ext result) { return pick(f64_is_finite(a), f64_rounded(result), F64_NAN); }

uvec2 f64_sin(uvec2 a) {
    int quadrant;
    Ext r = ext_reduced_angle(ext_of(a), quadrant);
    return f64_periodic_result(a, ext_flipped(ext_sine(r, quadrant), f64_sign_bit(a)));
}

uvec2 f64_cos(uvec2 a) {
    int quadrant;
    Ext r = ext_reduced_angle(ext_of(a), quadrant);
    return f64_periodic_result(a, ext_sine(r, quadrant + 1));
}

uvec2 f64_tan(uvec2 a) {
    int quadrant;
    Ext r = ext_reduced_angle(ext_of(a), quadrant);
    return f64_periodic_result(a, ext_flipped(ext_tangent(r, quadrant), f64_sign_bit(a)));
}

// The tangent is brought under 1/2, by measuring from the nearer axis or from the diagonal.
Ext ext_atan2(Ext y, Ext x) {
    bool steep = ext_smaller(x, y);
    Ext rise = ext_abs(pick(steep, x, y)), run = ext_abs(pick(steep, y, x));
    bool diagonal = ext_smaller(run, ext_scaled(rise, 1));
    Ext t = ext_divide(pick(diagonal, ext_subtract(rise, run), rise), pick(diagonal, ext_add(rise, run), run));
    int eighths = pick(steep, 2 - int(diagonal), int(diagonal));
    Ext part = ext_multiply(t, ext_atan_series(ext_multiply(t, t)));
    Ext whole = ext_multiply(ext_of_int(pick(x.w == 0u, eighths, 4 - eighths)), ext_scaled(EXT_HALF_PI, -1));
    return Ext(ext_add(whole, ext_flipped(part, pick(steep, x.w ^ F64_SIGN, x.w))).xyz, y.w);
}

// Of two zeros, x counts as the larger.
uvec2 f64_atan2(uvec2 a, uvec2 b) {
    return f64_keep_nan(b, f64_result(a, ext_atan2(ext_of(a), ext_of(pick(f64_is_zero(a), f64_copysign(F64_ONE, b), b)))));
}

Ext ext_other_leg(Ext x) { return ext_sqrt(ext_multiply(ext_subtract(EXT_ONE, x), ext_add(EXT_ONE, x))); }

uvec2 f64_asin(uvec2 a) {
    Ext x = ext_of(a);
    return f64_if_within_one(a, f64_rounded(ext_atan2(x, ext_other_leg(x))));
}

uvec2 f64_acos(uvec2 a) {
    Ext x = ext_of(a);
    return f64_if_within_one(a, f64_rounded(ext_atan2(ext_other_leg(x), x)));
}
