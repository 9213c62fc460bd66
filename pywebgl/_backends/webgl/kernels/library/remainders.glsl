// a b modulo d, exactly, for a and b under 2^25 and a b / d under 2^25 too. The float quotient is off by a few
// dozen at most, so what it leaves fits an int, and the low 32 bits of the products are enough to find it.
ivec4 product_modulo(ivec4 a, ivec4 b, ivec4 d, vec4 reciprocal) {
    ivec4 quotient = ivec4(vec4(a) * vec4(b) * reciprocal);
    ivec4 rest = ivec4(uvec4(a) * uvec4(b) - uvec4(quotient) * uvec4(d));
    rest -= d * ivec4(floor(vec4(rest) * reciprocal));
    rest += d & (rest >> 31);
    return rest - (d & ((d - 1 - rest) >> 31));
}

// x 2^n modulo d by repeated squaring, for significands x and d, and n under 256.
ivec4 shifted_modulo(ivec4 x, ivec4 n, ivec4 d) {
    vec4 reciprocal = 1.0 / vec4(d);
    ivec4 power = ivec4(1) << min(n, 23);
    if (any(greaterThan(n, ivec4(23)))) {
        power = ivec4(1) << (n >> 4);
        power = product_modulo(power, power << (n >> 3 & 1), d, reciprocal);
        power = product_modulo(power, power << (n >> 2 & 1), d, reciprocal);
        power = product_modulo(power, power << (n >> 1 & 1), d, reciprocal);
        power = product_modulo(power, power << (n & 1), d, reciprocal);
    }
    return product_modulo(power, x, d, reciprocal);
}

// From the significands as integers, so the remainder is exact however large the quotient. Where the signs
// are `opposed` and something is left, `overshot` is set and the result is the distance to the next multiple.
vec4 remainder_size(vec4 a, vec4 b, bvec4 opposed, out bvec4 overshot) {
    ivec4 top = floatBitsToInt(a) & 0x7fffffff, bottom = floatBitsToInt(b) & 0x7fffffff;
    bvec4 undefined = either(either(not(is_finite(a)), is_nan(b)), lessThan(bottom, ivec4(0x800000)));
    ivec4 divisor = bottom & 0x7fffff | 0x800000, places = max((top >> 23) - (bottom >> 23), 0);
    ivec4 rest = shifted_modulo(top & 0x7fffff | 0x800000, places, divisor);

    bvec4 smaller = lessThan(top, bottom);
    overshot = both(opposed, bvec4(select(smaller, top, rest)));
    rest = select(overshot, divisor - rest, rest);
    vec4 size = select(bvec4(rest), times_two_to(vec4(rest), (bottom >> 23) - 150), vec4(0));
    size = select(smaller, select(overshot, abs(a + b), a), size);
    return select(undefined, vec4(NAN), size);
}

vec4 truncated_remainder(vec4 a, vec4 b) {
    bvec4 overshot;
    return with_sign_of(remainder_size(a, b, bvec4(false), overshot), a);
}

vec4 floored_remainder(vec4 a, vec4 b) {
    bvec4 overshot;
    return with_sign_of(remainder_size(a, b, notEqual(has_sign_bit(a), has_sign_bit(b)), overshot), b);
}

vec4 floored_quotient(vec4 a, vec4 b) {
    vec4 signed_one = intBitsToFloat(floatBitsToInt(a) ^ floatBitsToInt(b));
    bvec4 overshot;
    vec4 rest = abs(remainder_size(a, b, has_sign_bit(signed_one), overshot));
    // With the remainder taken away, the quotient is a whole number but for rounding.
    vec4 fraction = select(is_finite(b), rest / abs(b), vec4(overshot));
    vec4 size = roundEven(opaque(abs(a / b)) + select(overshot, fraction, -fraction));
    size = select(both(is_infinite(a), is_finite(b)), a, keep_nan(rest, size));
    return with_sign_of(select(equal(b, vec4(0)), a / opaque(b), size), signed_one);
}
