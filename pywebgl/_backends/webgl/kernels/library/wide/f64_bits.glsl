// A float64 is its IEEE bits in a uvec2, low word first. This file has what needs no rounding.

const uint F64_SIGN = 0x80000000u;
const uvec2 F64_ZERO = uvec2(0u, 0u);
const uvec2 F64_HALF = uvec2(0u, 0x3fe00000u);
const uvec2 F64_ONE = uvec2(0u, 0x3ff00000u);
const uvec2 F64_TWO = uvec2(0u, 0x40000000u);
const uvec2 F64_INFINITY = uvec2(0u, 0x7ff00000u);
const uvec2 F64_NAN = uvec2(0u, 0x7ff80000u);

uint f64_sign_bit(uvec2 a) { return a.y & F64_SIGN; }
int f64_exponent_bits(uvec2 a) { return int(a.y >> 20 & 0x7ffu); }
uvec2 f64_abs(uvec2 a) { return uvec2(a.x, a.y & ~F64_SIGN); }
uvec2 f64_flipped(uvec2 a, uint sign_bit) { return uvec2(a.x, a.y ^ sign_bit); }
uvec2 f64_negative(uvec2 a) { return f64_flipped(a, F64_SIGN); }
uvec2 f64_copysign(uvec2 a, uvec2 b) { return f64_flipped(f64_abs(a), f64_sign_bit(b)); }

bool f64_is_negative(uvec2 a) { return a.y >= F64_SIGN; }
bool f64_is_zero(uvec2 a) { return (a.x | a.y << 1) == 0u; }
bool f64_is_finite(uvec2 a) { return f64_exponent_bits(a) != 0x7ff; }
bool f64_is_infinite(uvec2 a) { return f64_abs(a) == F64_INFINITY; }
bool f64_is_nan(uvec2 a) { return (a.y & ~F64_SIGN | min(a.x, 1u)) > 0x7ff00000u; }
bool f64_unordered(uvec2 a, uvec2 b) { return any(bvec2(f64_is_nan(a), f64_is_nan(b))); }
uvec2 f64_keep_nan(uvec2 a, uvec2 result) { return pick(f64_is_nan(a), a, result); }

// Unsigned integers in the order of the floats, with both zeros at 2^63.
uvec2 f64_place(uvec2 a) { return pick(f64_is_negative(a), u64_negative(f64_abs(a)) ^ uvec2(0u, F64_SIGN), f64_negative(a)); }

bool f64_equal(uvec2 a, uvec2 b) { return any(bvec2(all(bvec2(a == b, !f64_is_nan(a))), f64_is_zero(a | b))); }
bool f64_less(uvec2 a, uvec2 b) { return all(bvec2(u64_less(f64_place(a), f64_place(b)), !f64_unordered(a, b))); }
bool f64_less_equal(uvec2 a, uvec2 b) { return all(bvec2(!u64_less(f64_place(b), f64_place(a)), !f64_unordered(a, b))); }

uvec2 f64_max(uvec2 a, uvec2 b) { return pick(any(bvec2(f64_less(a, b), f64_is_nan(b))), b, a); }
uvec2 f64_min(uvec2 a, uvec2 b) { return pick(any(bvec2(f64_less(b, a), f64_is_nan(b))), b, a); }

uvec2 f64_sign(uvec2 a) { return pick(f64_is_zero(a), F64_ZERO, f64_keep_nan(a, f64_copysign(F64_ONE, a))); }

uvec2 f64_next(uvec2 a, uvec2 target) {
    uvec2 next = u64_add(a, pick(f64_less(a, target) == f64_is_negative(a), uvec2(~0u), uvec2(1u, 0u)));
    next = pick(f64_is_zero(a), uvec2(1u, f64_sign_bit(target)), next);
    return pick(f64_unordered(a, target), F64_NAN, pick(f64_equal(a, target), target, next));
}

// For |a| >= 1, the bits that lie after the point.
uvec2 f64_fraction_mask(uvec2 a) {
    return u64_shift_right(uvec2(~0u, 0xfffffu), clamp(f64_exponent_bits(a) - 1023, 0, 52));
}

// The whole number next to a, on the side of zero or else `away` from it.
uvec2 f64_whole(uvec2 a, bool away) {
    uvec2 mask = f64_fraction_mask(a);
    uvec2 under_one = f64_copysign(pick(all(bvec2(away, !f64_is_zero(a))), F64_ONE, F64_ZERO), a);
    return pick(f64_exponent_bits(a) < 1023, under_one, u64_add(a, pick(away, mask, F64_ZERO)) & ~mask);
}

bool f64_is_whole(uvec2 a) { return f64_whole(a, false) == a; }

// Whether the whole part is odd. Between 1 and 2 this finds the exponent's last bit, which is set.
bool f64_is_odd(uvec2 a) {
    uvec2 unit = u64_add(f64_fraction_mask(a), uvec2(1u, 0u));
    return all(bvec2(uint(f64_exponent_bits(a) - 1023) <= 52u, (a & unit) != F64_ZERO));
}

uvec2 f64_rint(uvec2 a) {
    bool under_one = f64_exponent_bits(a) < 1023;
    uvec2 mask = pick(under_one, f64_abs(uvec2(~0u)), f64_fraction_mask(a));
    uvec2 halfway = pick(under_one, F64_HALF, u64_add(u64_shift_right(mask, 1), uvec2(1u, 0u)));
    return f64_whole(a, u64_less(halfway, u64_add(a & mask, uvec2(f64_is_odd(a), 0u))));
}
