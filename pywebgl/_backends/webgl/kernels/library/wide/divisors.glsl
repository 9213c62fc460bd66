int u64_trailing_zeros(uvec2 a) { return 63 - u64_leading_zeros(a & u64_negative(a)); }

// Stein's way. Each round takes at least one bit off one of the two.
uvec2 u64_gcd(uvec2 a, uvec2 b) {
    if (a == uvec2(0) || b == uvec2(0)) return a | b;
    int twos = u64_trailing_zeros(a | b);
    a = u64_shift_right(a, u64_trailing_zeros(a));
    for (int i = 0; i < ROUNDS(128) && b != uvec2(0); i++) {
        uvec2 odd = u64_shift_right(b, u64_trailing_zeros(b));
        b = u64_subtract(u64_max(a, odd), u64_min(a, odd));
        a = u64_min(a, odd);
    }
    return u64_shift_left(a, twos);
}
