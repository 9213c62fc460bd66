// The form that float64 functions work in: 64 bits of significand, and an exponent that cannot overflow.
// Each operation is good to about 2^-61, so a plain formula rounds to within a step or two of the true float64.
//
// .xy is the significand, whose top bit is set and stands for 1. .z is the exponent, and .w the sign bit.
// Zero is 2^-EXT_FAR and infinity 2^EXT_FAR, so limits need no cases of their own. NaN is the caller's to pass on.
#define Ext uvec4

const int EXT_FAR = 65536;
const Ext EXT_ZERO = Ext(0u, 0x80000000u, 0xffff0000u, 0u);
const Ext EXT_HALF = Ext(0u, 0x80000000u, 0xffffffffu, 0u);
const Ext EXT_ONE = Ext(0u, 0x80000000u, 0u, 0u);
const Ext EXT_TWO = Ext(0u, 0x80000000u, 1u, 0u);

int ext_exponent(Ext a) { return int(a.z); }
Ext ext_abs(Ext a) { return Ext(a.xyz, 0u); }
Ext ext_flipped(Ext a, uint sign_bit) { return Ext(a.xyz, a.w ^ sign_bit); }
Ext ext_negative(Ext a) { return ext_flipped(a, F64_SIGN); }
Ext ext_scaled(Ext a, int n) { return Ext(a.xy, a.z + uint(n), a.w); }

// Whether |a| < |b|.
bool ext_smaller(Ext a, Ext b) { return pick(a.z == b.z, u64_less(a.xy, b.xy), ext_exponent(a) < ext_exponent(b)); }

// m 2^(exponent - 63).
Ext ext_normalised(uvec2 m, int exponent, uint sign_bit) {
    int shift = min(u64_leading_zeros(m), 63);
    Ext result = Ext(u64_shift_left(m, shift), uint(exponent - shift), sign_bit);
    return pick(m == F64_ZERO, ext_flipped(EXT_ZERO, sign_bit), result);
}

// The same, for an m that is at most one bit short.
Ext ext_topped(uvec2 m, uint exponent, uint sign_bit) {
    uint shift = ~m.y >> 31;
    return Ext(m.x << shift, m.y << shift | m.x >> 31 & shift, exponent - shift, sign_bit);
}

Ext ext_of(uvec2 a) {
    int exponent = f64_exponent_bits(a);
    uvec2 fraction = uvec2(a.x << 11, (a.y << 11 | a.x >> 21) & ~F64_SIGN);
    Ext normal = Ext(fraction.x, fraction.y | F64_SIGN, uint(pick(exponent == 0x7ff, EXT_FAR, exponent - 1023)), f64_sign_bit(a));
    return pick(exponent == 0, ext_normalised(fraction, -1022, normal.w), normal);
}

Ext ext_of_int(int n) { return ext_normalised(uvec2(0u, uint(abs(n))), 31, uint(n) & F64_SIGN); }

Ext ext_add(Ext a, Ext b) {
    bool swap = ext_smaller(a, b);
    Ext large = pick(swap, b, a), small = pick(swap, a, b);
    int gap = int(large.z - small.z);
    uvec2 term = pick(gap > 63, F64_ZERO, u64_shift_right(small.xy, gap & 63));
    bool opposed = a.w != b.w;
    uvec2 m = u64_add(large.xy, pick(opposed, u64_negative(term), term));
    bool carried = u64_less(m, term);
    Ext halved = Ext(m.x >> 1 | m.y << 31, m.y >> 1 | F64_SIGN, large.z + 1u, a.w);
    return pick(all(bvec2(carried, !opposed)), halved, ext_normalised(m, ext_exponent(large), pick(m == F64_ZERO, 0u, large.w)));
}

Ext ext_subtract(Ext a, Ext b) { return ext_add(a, ext_negative(b)); }

// a b / 2^64, less than 2 short.
uvec2 ext_product_bits(uvec2 a, uvec2 b) {
    uvec2 first = u64_product(a.y, b.x), middle = u64_add(first, u64_product(a.x, b.y));
    return u64_add(u64_product(a.y, b.y), uvec2(middle.y, u64_less(middle, first)));
}

Ext ext_multiply(Ext a, Ext b) { return ext_topped(ext_product_bits(a.xy, b.xy), a.z + b.z + 1u, a.w ^ b.w); }

// a 2^63 / b, less than 8 short, for a b whose top bit is set. A division gives 14 bits of the inverse, and
// Newton's step 27. If b times that is 1 - e, the quotient is a times it times 1 + e + e^2.
uvec2 ext_quotient_bits(uvec2 a, uvec2 b) {
    uint inverted = (0xffffffffu / ((b.y >> 16) + 1u) - 1u) << 15;
    inverted += u64_product(inverted, (0x7ffffffeu - u64_product(b.y, inverted).y) << 1).y;
    uvec2 e = u64_shift_left(~ext_product_bits(b, uvec2(0u, inverted)), 1);
    uint coarse = u64_shift_right(e, 22).x;
    uvec2 rough = ext_product_bits(a, uvec2(0u, inverted));
    return u64_add(rough, ext_product_bits(rough, u64_add(e, uvec2(coarse * coarse >> 20, 0u))));
}

// The 2 makes the error as often over as under. The true quotient is over 1/2, though the estimate may not be.
Ext ext_divide(Ext a, Ext b) {
    uvec2 m = ext_quotient_bits(a.xy, b.xy);
    m = u64_add(m, uvec2(pick(m.y == ~0u, 0u, 2u), 0u));
    return ext_topped(pick(m.y < 0x40000000u, uvec2(0u, 0x40000000u), m), a.z - b.z, a.w ^ b.w);
}

// The significand from 2^62 up, that goes with an even exponent.
uvec2 ext_radicand(Ext a) { return u64_shift_right(a.xy, int(~a.z & 1u)); }

// sqrt(m) 2^32 to within 16, by Heron's steps from a line: two to 16 bits, one to 31 and one to 61.
uvec2 ext_root_bits(uvec2 m) {
    uint root = m.y / 98304u + 22755u;
    root = (root + m.y / root) >> 1;
    root = (root + m.y / root) >> 1;
    root -= uint(root > m.y / root);
    root = root << 16 | min(((m.y - root * root) << 15) / root, 0xffffu);
    return u64_add(uvec2(root << 31, root >> 1), ext_quotient_bits(m, uvec2(0u, root)));
}

Ext ext_sqrt(Ext a) { return ext_topped(ext_root_bits(ext_radicand(a)), uint(ext_exponent(a) >> 1), 0u); }

// a less the nearest whole number n, exactly, for |a| < 2^30.
Ext ext_fraction(Ext a, out int n) {
    int exponent = clamp(ext_exponent(a), -1, 29);
    n = pick(ext_exponent(a) < -1, 0, int((a.y >> 1 >> (29 - exponent)) + 1u >> 1) * (pick(a.w == 0u, 1, -1)));
    uvec2 m = u64_shift_left(a.xy, exponent + 1);
    uint over = m.y & F64_SIGN;
    return pick(n == 0, a, ext_normalised(pick(over == 0u, m, u64_negative(m)), -1, a.w ^ over));
}

// Polynomials are summed in fixed point, which needs no shifts. The variable is |z| 2^64 and a sign bit.
uvec3 ext_variable(Ext z) {
    int shift = -1 - ext_exponent(z);
    return uvec3(pick(shift < 0, uvec2(~0u), u64_shift_right(z.xy, clamp(shift, 0, 63))), z.w);
}

// coefficient + z sum, in signed units of 2^-63.
uvec2 ext_horner_step(uvec2 sum, uvec3 z, uvec2 coefficient) {
    uvec2 product = u64_subtract(ext_product_bits(sum, z.xy), pick(f64_is_negative(sum), z.xy, F64_ZERO));
    return pick(z.z == 0u, u64_add(coefficient, product), u64_subtract(coefficient, product));
}

// 1 + sum, for a sum over -1/2.
Ext ext_one_plus(uvec2 sum) { return ext_topped(f64_negative(sum), 0u, 0u); }
