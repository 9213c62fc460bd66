// Conversions to and from float64. Floats are rounded once, to even. Integers follow `saturating_cast`.

uvec2 f64_from_float(float a) {
    uint bits = floatBitsToUint(a), size = bits & ~F64_SIGN;
    uvec2 wide = uvec2(size << 29, (size >> 3) + (pick(size < 0x7f800000u, 0x38000000u, 0x70000000u)));
    Ext subnormal = ext_normalised(uvec2(0u, size), -118, 0u);
    uvec2 small = pick(size == 0u, F64_ZERO, f64_packed(subnormal.xy, ext_exponent(subnormal) + 1023, 0u));
    wide = pick(size < 0x800000u, small, wide);
    return f64_flipped(wide, bits & F64_SIGN);
}

// The bits of |a| rounded to a format with so many bits of fraction and this bias.
uint f64_narrowed(uvec2 a, int fraction, int bias) {
    int exponent = min(f64_exponent_bits(a) - 1023 + bias, 2 * bias + 1);
    uint m = f64_sticky_shift(f64_addend(a), 60 - fraction + max(1 - exponent, 0)).x;
    uint size = (uint(max(exponent - 1, 0)) << fraction) + ((m + 1u + (m >> 2 & 1u)) >> 2);
    return min(size, uint(2 * bias + 1) << fraction) | uint(f64_is_nan(a)) << (fraction - 1);
}

float f64_to_float(uvec2 a) { return uintBitsToFloat(f64_narrowed(a, 23, 127) | f64_sign_bit(a)); }

// The bits of the float16.
uint f64_to_half(uvec2 a) { return f64_narrowed(a, 10, 15) | f64_sign_bit(a) >> 16; }

uvec2 f64_from_u64(uvec2 a) {
    int zeros = u64_leading_zeros(a);
    return pick(a == F64_ZERO, a, f64_packed(u64_shift_left(a, zeros & 63), 1086 - zeros, 0u));
}

uvec2 f64_from_i64(uvec2 a) { return f64_flipped(f64_from_u64(i64_abs(a)), f64_sign_bit(a)); }
uvec2 f64_from_uint(uint a) { return f64_from_u64(uvec2(a, 0u)); }
uvec2 f64_from_int(int a) { return f64_from_i64(uvec2(a, a >> 31)); }

// The whole part, with its magnitude held to `most` and then its sign. NaN gives 0.
uvec2 f64_truncated(uvec2 a, uvec2 most) {
    int exponent = f64_exponent_bits(a) - 1023;
    uvec2 size = u64_shift_right(u64_shift_left(f64_addend(a), 1), 63 - clamp(exponent, 0, 63));
    size = pick(exponent > 63, most, u64_min(size, most));
    return pick(any(bvec2(exponent < 0, f64_is_nan(a))), F64_ZERO, i64_negative_if(f64_is_negative(a), size));
}

uvec2 f64_to_i64(uvec2 a) { return f64_truncated(a, pick(f64_is_negative(a), uvec2(0u, F64_SIGN), uvec2(~0u, ~F64_SIGN))); }
uvec2 f64_to_u64(uvec2 a) { return f64_truncated(a, pick(f64_is_negative(a), uvec2(0u, F64_SIGN), uvec2(~0u))); }
int f64_to_int(uvec2 a) { return int(f64_truncated(a, uvec2(pick(f64_is_negative(a), F64_SIGN, ~F64_SIGN), 0u)).x); }
uint f64_to_uint(uvec2 a) { return f64_truncated(a, uvec2(pick(f64_is_negative(a), F64_SIGN, ~0u), 0u)).x; }
