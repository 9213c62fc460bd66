void threefry_rounds(inout uvec4 x, inout uvec4 y, ivec4 by) {
    x += y; y = (y << by.x | y >> (32 - by.x)) ^ x;
    x += y; y = (y << by.y | y >> (32 - by.y)) ^ x;
    x += y; y = (y << by.z | y >> (32 - by.z)) ^ x;
    x += y; y = (y << by.w | y >> (32 - by.w)) ^ x;
}

// The first word of Threefry-2x32-20 of (position, 0) under the key (k0, k1).
uvec4 threefry(uvec4 position, uvec4 k0, uvec4 k1) {
    const ivec4 first = ivec4(13, 15, 26, 6), second = ivec4(17, 29, 16, 24);
    uvec4 k2 = k0 ^ k1 ^ 0x1bd11bdau, x = position + k0, y = k1;
    threefry_rounds(x, y, first);  x += k1; y += k2 + 1u;
    threefry_rounds(x, y, second); x += k2; y += k0 + 2u;
    threefry_rounds(x, y, first);  x += k0; y += k1 + 3u;
    threefry_rounds(x, y, second); x += k1; y += k2 + 4u;
    threefry_rounds(x, y, first);
    return x + k2;
}

// The whole part of count times the 64-bit fraction high:low. A count of 0 stands for 2^32.
uvec4 scaled_fraction(uvec4 high, uvec4 low, uvec4 count) {
    uvec4 carried = high_product(low, count);
    uvec4 whole = high_product(high, count) + uvec4(lessThan(high * count + carried, carried));
    return select(equal(count, uvec4(0)), high, whole);
}
