// GLSL promises its sine only 11 bits, and only between -pi and pi. The polynomials are minimax fits.

// Word i of the binary digits of 2 / pi, where word 0 lies before the point.
uvec4 two_over_pi_word(uvec4 i) {
    uvec4 word = uvec4(equal(i, uvec4(1))) * 0xa2f9836eu | uvec4(equal(i, uvec4(2))) * 0x4e441529u;
    word |= uvec4(equal(i, uvec4(3))) * 0xfc2757d1u | uvec4(equal(i, uvec4(4))) * 0xf534ddc0u;
    word |= uvec4(equal(i, uvec4(5))) * 0xdb629599u | uvec4(equal(i, uvec4(6))) * 0x3c439041u;
    return word | uvec4(equal(i, uvec4(7))) * 0xfe5163abu;
}

// Payne and Hanek's reduction, for x >= 1: only 96 digits of 2 / pi affect the product modulo 4.
vec4 reduce_large_angle(vec4 x, out ivec4 quadrant) {
    uvec4 bits = floatBitsToUint(x), significand = bits & 0x7fffffu | 0x800000u;
    uvec4 start = (bits >> 23) - 120u, i = start >> 5, up = start & 31u, down = 31u - up;
    uvec4 w0 = two_over_pi_word(i), w1 = two_over_pi_word(i + 1u), w2 = two_over_pi_word(i + 2u);
    w0 = w0 << up | w1 >> 1 >> down;
    w1 = w1 << up | w2 >> 1 >> down;
    w2 = w2 << up | two_over_pi_word(i + 3u) >> 1 >> down;
    uvec4 carried = high_product(significand, w2), low = significand * w1 + carried;
    uvec4 high = significand * w0 + high_product(significand, w1) + uvec4(lessThan(low, carried)) + (low >> 31);
    quadrant = ivec4((high + 0x20000000u) >> 30);
    vec4 fraction = vec4(ivec4(high << 2) >> 2) + vec4(ivec4(low)) / 4294967296.0;
    return fraction * (1.5707964 / 1073741824.0);
}

// r in [-pi/4, pi/4] such that |x| is r + quadrant * pi/2.
vec4 reduce_angle(vec4 x, out ivec4 quadrant) {
    vec4 size = select(is_finite(x), abs(x), vec4(0)), n = floor(min(size, 8192.0) * 0.63661975 + 0.5);
    // pi/2 in four parts, of which the first three multiply exactly.
    vec4 r = opaque(opaque(size - n * 1.5703125) - n * 0.0004837512969970703);
    r = opaque(r - n * 7.549533620476723e-8) - n * 2.563344e-12;
    quadrant = ivec4(n);
    bvec4 large = greaterThan(size, vec4(8192));
    if (any(large)) {
        ivec4 far_quadrant;
        r = select(large, reduce_large_angle(size, far_quadrant), r);
        quadrant = select(large, far_quadrant, quadrant);
    }
    return r;
}

// The sine of r + quadrant * pi/2.
vec4 sine_in_quadrant(vec4 r, ivec4 quadrant) {
    vec4 z = r * r;
    vec4 sine = r + r * z * (-0.16666654 + z * (0.008332129 + z * -0.00019510448));
    vec4 cosine = 1.0 + z * (-0.5 + z * (0.04166662 + z * (-0.0013886673 + z * 2.4381756e-5)));
    return intBitsToFloat(floatBitsToInt(select(bvec4(quadrant & 1), cosine, sine)) ^ ((quadrant & 2) << 30));
}

// An odd, periodic function of x from its value at |x|.
vec4 odd_periodic(vec4 x, vec4 at_size) {
    return select(is_finite(x), select(has_sign_bit(x), negated(at_size), at_size), vec4(NAN));
}

vec4 sin_of(vec4 x) {
    ivec4 quadrant;
    vec4 r = reduce_angle(x, quadrant);
    return odd_periodic(x, sine_in_quadrant(r, quadrant));
}

vec4 cos_of(vec4 x) {
    ivec4 quadrant;
    vec4 r = reduce_angle(x, quadrant);
    return select(is_finite(x), sine_in_quadrant(r, quadrant + 1), vec4(NAN));
}

vec4 tan_of(vec4 x) {
    ivec4 quadrant;
    vec4 r = reduce_angle(x, quadrant);
    return odd_periodic(x, sine_in_quadrant(r, quadrant) / sine_in_quadrant(r, quadrant + 1));
}

vec4 atan2_of(vec4 y, vec4 x) {
    vec4 rise = abs(y), run = abs(x), larger = max(rise, run);
    vec4 t = select(equal(rise, run), vec4(greaterThan(larger, vec4(0))), min(rise, run) / larger), z = t * t;
    vec4 p = -0.07580576 + z * (0.043553516 + z * (-0.016581168 + z * 0.0029745866));
    vec4 angle = t + t * z * (-0.33333167 + z * (0.19994137 + z * (-0.14214209 + z * (0.1067894 + z * p))));
    angle = select(greaterThan(rise, run), 1.5707964 - angle, angle);
    angle = select(has_sign_bit(x), 3.1415927 - angle, angle);
    return keep_nan(x, keep_nan(y, with_sign_of(angle, y)));
}
