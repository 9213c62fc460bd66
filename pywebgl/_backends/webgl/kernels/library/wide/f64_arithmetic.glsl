// Correctly rounded float64 arithmetic, with no loops.
// A significand on its way to rounding is "sticky": its last bit is set if anything was lost below it.

uvec2 f64_sticky_shift(uvec2 m, int count) {
    count = min(count, 63);
    uvec2 kept = u64_shift_right(m, count);
    return uvec2(kept.x | uint(u64_shift_left(kept, count) != m), kept.y);
}

// The float nearest to m 2^(exponent - 1086), for an exponent of 1 or more. Only at 1 may m's top bit be clear.
// That bit, and any carry from rounding, are added into the exponent's field.
uvec2 f64_packed(uvec2 m, int exponent, uint sign_bit) {
    uvec2 kept = uvec2(m.x >> 11 | m.y << 21, m.y >> 11);
    uint up = ((m.x & 0x7ffu) + (kept.x & 1u) + 0x3ffu) >> 11;
    uvec2 size = u64_add(kept, uvec2(up, uint(exponent - 1) << 20));
    return f64_flipped(pick(exponent > 2046, F64_INFINITY, size), sign_bit);
}

uvec2 f64_rounded(Ext a) {
    int exponent = ext_exponent(a) + 1023;
    return f64_packed(f64_sticky_shift(a.xy, max(1 - exponent, 0)), max(exponent, 1), a.w);
}

// With its leading bit, if it has one, at bit 62.
uvec2 f64_addend(uvec2 a) {
    return uvec2(a.x << 10, (a.y & 0xfffffu | uint(min(f64_exponent_bits(a), 1)) << 20) << 10 | a.x >> 22);
}

uvec2 f64_add(uvec2 a, uvec2 b) {
    bool swap = u64_less(f64_abs(a), f64_abs(b)), opposed = f64_is_negative(a ^ b);
    uvec2 large = pick(swap, b, a), small = pick(swap, a, b);
    int exponent = max(f64_exponent_bits(large), 1);
    uvec2 term = f64_sticky_shift(f64_addend(small), exponent - max(f64_exponent_bits(small), 1));
    uvec2 m = u64_add(f64_addend(large), pick(opposed, u64_negative(term), term));
    int shift = min(min(u64_leading_zeros(m), 63), exponent);
    uvec2 sum = f64_packed(u64_shift_left(m, shift), exponent + 1 - shift, f64_sign_bit(large));
    uvec2 finite = pick(m == F64_ZERO, a & b & uvec2(0u, F64_SIGN), sum), other = pick(m == F64_ZERO, F64_NAN, large);
    return pick(f64_is_finite(large), finite, other);
}

uvec2 f64_subtract(uvec2 a, uvec2 b) { return f64_add(a, f64_negative(b)); }

// Digits of 14 bits, lowest first, so that a column of their products fits 32 bits.
uvec4 f64_digits(Ext a) { return uvec4(a.x >> 8, a.x >> 22 | a.y << 10, a.y >> 4, a.y >> 18) & 0x3fffu; }

uvec2 f64_mul(uvec2 a, uvec2 b) {
    Ext x = ext_of(a), y = ext_of(b);
    uvec4 p = f64_digits(x), q = f64_digits(y);
    uint c0 = p.x * q.x;
    uint c1 = p.x * q.y + p.y * q.x + (c0 >> 14);
    uint c2 = p.x * q.z + p.y * q.y + p.z * q.x + (c1 >> 14);
    uint c3 = p.x * q.w + p.y * q.z + p.z * q.y + p.w * q.x + (c2 >> 14);
    uint c4 = p.y * q.w + p.z * q.z + p.w * q.y + (c3 >> 14);
    uint c5 = p.z * q.w + p.w * q.z + (c4 >> 14);
    uint c6 = p.w * q.w + (c5 >> 14);
    uint lost = min((c0 | c1 | c2) & 0x3fffu | c3 & 0x3fu, 1u);
    uvec2 m = uvec2(c5 << 22 | (c4 & 0x3fffu) << 8 | c3 >> 6 & 0xffu | lost, c6 << 4 | c5 >> 10 & 0xfu);
    uvec2 product = f64_rounded(ext_topped(m, x.z + y.z + 1u, x.w ^ y.w));
    bool undefined = any(bvec2(all(bvec2(f64_is_zero(a), !f64_is_finite(b))), all(bvec2(f64_is_zero(b), !f64_is_finite(a)))));
    return pick(any(bvec2(undefined, f64_unordered(a, b))), F64_NAN, product);
}

// x 2^count divided by y, for significands of 53 bits held at the top and a count up to 55. The estimate is
// right or one short, so what it leaves is small, and the low 64 bits of each product are enough to find it.
uvec2 f64_long_division(uvec2 x, uvec2 y, int count, out uvec2 rest) {
    uvec2 quotient = u64_shift_right(ext_quotient_bits(x, y), 63 - count), divisor = u64_shift_right(y, 11);
    rest = u64_subtract(u64_shift_left(u64_shift_right(x, 11), count), u64_mul(quotient, divisor));
    bool one_short = !u64_less(rest, divisor);
    rest = u64_subtract(rest, pick(one_short, divisor, F64_ZERO));
    return u64_add(quotient, uvec2(one_short, 0u));
}

uvec2 f64_divide(uvec2 a, uvec2 b) {
    Ext x = ext_of(a), y = ext_of(b);
    uvec2 rest, m = u64_shift_left(f64_long_division(x.xy, y.xy, 55, rest), 8);
    m.x |= uint(rest != F64_ZERO);
    uvec2 quotient = f64_rounded(ext_topped(m, x.z - y.z, x.w ^ y.w));
    bool undefined = any(bvec2(f64_is_zero(a | b), all(bvec2(!f64_is_finite(a), !f64_is_finite(b)))));
    return pick(any(bvec2(undefined, f64_unordered(a, b))), F64_NAN, quotient);
}

// As in division, an estimate that is right or one short is settled by what it leaves.
uvec2 f64_sqrt(uvec2 a) {
    Ext x = ext_of(a);
    uvec2 square = ext_radicand(x), root = u64_shift_right(u64_subtract(ext_root_bits(square), uvec2(32u, 0u)), 9);
    uvec2 rest = u64_subtract(u64_shift_left(square, 46), u64_mul(root, root));
    uvec2 gap = u64_add(root, u64_add(root, uvec2(1u, 0u)));
    bool one_short = !u64_less(rest, gap);
    uvec2 m = u64_shift_left(u64_add(root, uvec2(one_short, 0u)), 9);
    m.x |= uint(rest != (pick(one_short, gap, F64_ZERO)));
    return pick(f64_less_equal(F64_ZERO, a), f64_rounded(Ext(m, uint(ext_exponent(x) >> 1), x.w)), F64_NAN);
}

uvec2 f64_ldexp(uvec2 a, int n) { return f64_keep_nan(a, f64_rounded(ext_scaled(ext_of(a), clamp(n, -4096, 4096)))); }

uvec2 f64_frexp_exponent(uvec2 a) {
    return pick(any(bvec2(f64_is_zero(a), !f64_is_finite(a))), F64_ZERO, f64_from_int(ext_exponent(ext_of(a)) + 1));
}
