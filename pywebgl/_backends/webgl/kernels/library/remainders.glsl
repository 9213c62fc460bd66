// Long division of the significands, so the remainder is exact however large the quotient.
vec4 truncated_remainder(vec4 a, vec4 b) {
    ivec4 top = floatBitsToInt(a) & 0x7fffffff, bottom = floatBitsToInt(b) & 0x7fffffff;
    bvec4 undefined = either(either(not(is_finite(a)), is_nan(b)), lessThan(bottom, ivec4(0x800000)));
    uvec4 divisor = uvec4(bottom & 0x7fffff | 0x800000), rest = uvec4(top & 0x7fffff | 0x800000);
    ivec4 places = select(undefined, ivec4(0), max((top >> 23) - (bottom >> 23), 0));
    do {
        ivec4 now = min(places, 8);
        rest = (rest << now) % divisor;
        places -= now;
    } while (places != ivec4(0));
    vec4 size = select(equal(rest, uvec4(0)), vec4(0), times_two_to(vec4(ivec4(rest)), (bottom >> 23) - 150));
    return select(undefined, vec4(NAN), select(lessThan(top, bottom), a, with_sign_of(size, a)));
}

// Whether a truncated division is one step short of a floored one.
bvec4 falls_short(vec4 rest, vec4 b) {
    return both(notEqual(rest, vec4(0)), notEqual(has_sign_bit(rest), has_sign_bit(b)));
}

vec4 floored_remainder(vec4 a, vec4 b) {
    vec4 rest = truncated_remainder(a, b);
    return with_sign_of(select(falls_short(rest, b), rest + b, rest), b);
}

vec4 floored_quotient(vec4 a, vec4 b) {
    vec4 rest = truncated_remainder(a, b);
    vec4 nearly = opaque(a - rest) / b - vec4(falls_short(rest, b)), whole = floor(nearly);
    whole += vec4(greaterThan(nearly - whole, vec4(0.5)));
    vec4 size = select(equal(b, vec4(0)), a / b, keep_nan(rest, whole));
    return with_sign_of(size, intBitsToFloat(floatBitsToInt(a) ^ floatBitsToInt(b)));
}
