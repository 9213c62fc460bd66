// Long division of the significands, so the remainder is exact however large the quotient. Where the signs
// are `opposed` and something is left, `overshot` is set and the result is the distance to the next multiple.
vec4 remainder_size(vec4 a, vec4 b, bvec4 opposed, out bvec4 overshot) {
    ivec4 top = floatBitsToInt(a) & 0x7fffffff, bottom = floatBitsToInt(b) & 0x7fffffff;
    bvec4 undefined = either(either(not(is_finite(a)), is_nan(b)), lessThan(bottom, ivec4(0x800000)));
    uvec4 divisor = uvec4(bottom & 0x7fffff | 0x800000), rest = uvec4(top & 0x7fffff | 0x800000);
    ivec4 places = select(undefined, ivec4(0), max((top >> 23) - (bottom >> 23), 0));
    do {
        ivec4 now = min(places, 8);
        rest = (rest << now) % divisor;
        places -= now;
    } while (places != ivec4(0));

    bvec4 smaller = lessThan(top, bottom);
    overshot = both(opposed, bvec4(select(smaller, uvec4(top), rest)));
    rest = select(overshot, divisor - rest, rest);
    vec4 size = select(bvec4(rest), times_two_to(vec4(ivec4(rest)), (bottom >> 23) - 150), vec4(0));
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
    return with_sign_of(select(equal(b, vec4(0)), a / opaque(b), keep_nan(rest, size)), signed_one);
}
