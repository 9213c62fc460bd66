// Signs and special values, from the bits: a compiler may assume that floats are finite and zeros unsigned.

bvec4 is_finite(vec4 x) { return lessThan(floatBitsToInt(x) & 0x7fffffff, ivec4(0x7f800000)); }

bvec4 is_infinite(vec4 x) { return equal(floatBitsToInt(x) & 0x7fffffff, ivec4(0x7f800000)); }

// Zero or subnormal. No comparison with a float would do: Firefox reads any literal under 1e-37 as 0.
bvec4 is_negligible(vec4 x) { return lessThan(floatBitsToInt(x) & 0x7fffffff, ivec4(0x800000)); }

bvec4 has_sign_bit(vec4 x) { return lessThan(floatBitsToInt(x), ivec4(0)); }

vec4 magnitude_of(vec4 x) { return intBitsToFloat(floatBitsToInt(x) & 0x7fffffff); }

vec4 negated(vec4 x) { return uintBitsToFloat(floatBitsToUint(x) ^ 0x80000000u); }

vec4 with_sign_of(vec4 x, vec4 signed_one) {
    return uintBitsToFloat((floatBitsToUint(x) & 0x7fffffffu) | (floatBitsToUint(signed_one) & 0x80000000u));
}

vec4 keep_nan(vec4 x, vec4 result) { return select(is_nan(x), x, result); }

// The same value, which a compiler can no longer regroup with the arithmetic around it.
vec4 opaque(vec4 x) { return uintBitsToFloat(floatBitsToUint(x) ^ OPAQUE_ZERO); }

// The leading 12 bits. The product of two such values is exact.
vec4 leading_bits(vec4 x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000u); }

// x times 2 to the n, for a positive x, where the product is under 2 to the 129. A subnormal becomes 0.
vec4 times_two_to(vec4 x, ivec4 n) {
    ivec4 bits = min(floatBitsToInt(x) + n * 0x800000, 0x7f800000);
    return intBitsToFloat(bits & ~((bits - 0x800000) >> 31));
}

// Integers in the order of the floats, with both zeros at 0.
ivec4 float_rank(vec4 x) {
    ivec4 size = floatBitsToInt(x) & 0x7fffffff;
    return select(has_sign_bit(x), -size, size);
}

vec4 next_float32(vec4 x, vec4 target) {
    ivec4 from = float_rank(x), to = float_rank(target);
    ivec4 next = from + ivec4(lessThan(from, to)) - ivec4(greaterThan(from, to));
    vec4 result = with_sign_of(intBitsToFloat(abs(next)), select(equal(from, ivec4(0)), target, x));
    return keep_nan(x, keep_nan(target, select(equal(from, to), target, result)));
}

vec4 next_float16(vec4 x, vec4 target) {
    ivec4 from = float_rank(x), to = float_rank(target);
    ivec4 inward = ivec4(lessThan(from, to)) * ivec4(lessThan(from, ivec4(0)))
        + ivec4(greaterThan(from, to)) * ivec4(greaterThan(from, ivec4(0)));
    ivec4 size = min(abs(from), 0x47800000);  // 65536 stands for infinity
    // The gap is 2^-10 of the power of two below, and 2^-24 among the subnormals.
    vec4 gap = intBitsToFloat(max((size - inward) & 0x7f800000, 0x38800000)) * 0.0009765625;
    vec4 next = intBitsToFloat(size) + gap * vec4(1 - 2 * inward);
    vec4 result = with_sign_of(next, select(equal(from, ivec4(0)), target, x));
    return keep_nan(x, keep_nan(target, select(equal(from, to), target, result)));
}
