// GLSL defines / and % only for positive divisors and non-negative dividends, so these divide magnitudes.

uvec4 magnitude_of(ivec4 x) {
    uvec4 negative = uvec4(x >> 31);
    return (uvec4(x) ^ negative) - negative;
}

uvec4 floored_quotient(uvec4 a, uvec4 b) { return a / max(b, 1u) * min(b, 1u); }

uvec4 floored_remainder(uvec4 a, uvec4 b) { return a % max(b, 1u); }

uvec4 truncated_remainder(uvec4 a, uvec4 b) { return a % max(b, 1u); }

ivec4 floored_quotient(ivec4 a, ivec4 b) {
    uvec4 divisor = max(magnitude_of(b), 1u), negative = uvec4((a ^ b) >> 31);
    uvec4 size = (magnitude_of(a) + ((divisor - 1u) & negative)) / divisor;
    return ivec4((size ^ negative) - negative) * ivec4(notEqual(b, ivec4(0)));
}

ivec4 truncated_remainder(ivec4 a, ivec4 b) {
    ivec4 size = ivec4(magnitude_of(a) % max(magnitude_of(b), 1u)), negative = a >> 31;
    return (size ^ negative) - negative;
}

ivec4 floored_remainder(ivec4 a, ivec4 b) {
    ivec4 rest = truncated_remainder(a, b);
    return rest + (b & ((rest ^ b) >> 31)) * ivec4(notEqual(rest, ivec4(0)));
}

// base to the power of the lowest four bits of `digits`. It leaves base to the 16th.
uvec4 power_of_digit(inout uvec4 base, uvec4 digits) {
    uvec4 square = base * base, fourth = square * square, eighth = fourth * fourth, one = uvec4(1);
    uvec4 low = select(bvec4(digits & 1u), base, one) * select(bvec4(digits & 2u), square, one);
    base = eighth * eighth;
    return low * select(bvec4(digits & 4u), fourth, one) * select(bvec4(digits & 8u), eighth, one);
}

uvec4 power_of(uvec4 base, uvec4 exponent) {
    uvec4 result = power_of_digit(base, exponent);
    result *= power_of_digit(base, exponent >> 4);
    if (exponent >> 8 == uvec4(0)) return result;
    result *= power_of_digit(base, exponent >> 8);
    result *= power_of_digit(base, exponent >> 12);
    result *= power_of_digit(base, exponent >> 16);
    result *= power_of_digit(base, exponent >> 20);
    result *= power_of_digit(base, exponent >> 24);
    return result * power_of_digit(base, exponent >> 28);
}

ivec4 power_of(ivec4 base, ivec4 exponent) {
    bvec4 negative = lessThan(exponent, ivec4(0));
    ivec4 result = ivec4(power_of(uvec4(base), uvec4(select(negative, exponent & 1, exponent))));
    return select(both(negative, notEqual(magnitude_of(base), uvec4(1))), ivec4(0), result);
}

// The upper 32 bits of a 64-bit product.
uvec4 high_product(uvec4 a, uvec4 b) {
    uvec4 a0 = a & 0xffffu, a1 = a >> 16, b0 = b & 0xffffu, b1 = b >> 16;
    uvec4 middle = a1 * b0 + (a0 * b0 >> 16);
    return a1 * b1 + (middle >> 16) + ((a0 * b1 + (middle & 0xffffu)) >> 16);
}
