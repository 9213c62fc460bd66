vec4 sqrt_of(vec4 x) { return select(lessThan(x, vec4(0)), vec4(NAN), sqrt(x)); }

vec4 cbrt_of(vec4 x) {
    vec4 size = abs(x), root = exp_of_sum(log_of(size) / 3.0, vec4(0));
    root += opaque(size / (root * root) - root) / 3.0;
    return select(both(is_finite(x), not(is_negligible(x))), with_sign_of(root, x), x);
}

vec4 hypot_of(vec4 a, vec4 b) {
    // Scaling by a power of two keeps the squares in range and rounds nothing.
    ivec4 exponent = clamp(floatBitsToInt(max(abs(a), abs(b))) & 0x7f800000, 0x01000000, 0x7e000000);
    vec4 down = intBitsToFloat(0x7f000000 - exponent), x = opaque(a * down), y = opaque(b * down);
    vec4 result = keep_nan(a, keep_nan(b, opaque(sqrt(x * x + y * y)) * intBitsToFloat(exponent)));
    return select(either(is_infinite(a), is_infinite(b)), vec4(INF), result);
}

// x^y for a normal positive x and a finite y. The logarithm's error is multiplied by y, hence two parts.
vec4 power_by_logarithm(vec4 x, vec4 y) {
    vec4 log_low, log_high = log_in_two_parts(x, log_low), y_high = leading_bits(y);
    vec4 low = opaque(y - y_high) * log_high + y * log_low;
    return exp_of_sum(opaque(y_high * log_high), opaque(clamp(low, -0.5, 0.5)));
}

// x^n for n from 0 to 31: exact whenever the result is a float.
vec4 power_by_squaring(vec4 x, ivec4 n) {
    vec4 square = x * x, fourth = square * square, eighth = fourth * fourth;
    vec4 result = select(bvec4(n & 1), x, vec4(1));
    result = select(bvec4(n & 2), result * square, result);
    result = select(bvec4(n & 4), result * fourth, result);
    result = select(bvec4(n & 8), result * eighth, result);
    return select(bvec4(n & 16), result * (eighth * eighth), result);
}

vec4 power_of(vec4 x, vec4 y) {
    vec4 size = magnitude_of(x), count = min(abs(y), 1e30);
    bvec4 whole = equal(count, floor(count)), downward = has_sign_bit(y);
    bvec4 odd = both(whole, notEqual(count * 0.5, floor(count * 0.5)));

    vec4 product = power_by_squaring(size, ivec4(min(count, 31.0)));
    bvec4 in_range = both(greaterThan(product, vec4(1e-37)), lessThan(product, vec4(1e37)));
    vec4 result = select(
        both(both(whole, lessThan(count, vec4(32))), in_range),
        select(downward, 1.0 / product, product),
        power_by_logarithm(size, with_sign_of(count, y)));

    bvec4 zero = is_negligible(x), extreme = either(zero, is_infinite(x));
    result = select(extreme, select(equal(zero, downward), vec4(INF), vec4(0)), result);
    result = select(odd, with_sign_of(result, x), result);
    bvec4 complex = both(has_sign_bit(x), not(either(whole, extreme)));
    result = keep_nan(x, keep_nan(y, select(complex, vec4(NAN), result)));
    bvec4 one = either(equal(floatBitsToInt(x), ivec4(0x3f800000)), equal(floatBitsToInt(y) << 1, ivec4(0)));
    return select(one, vec4(1), result);
}
