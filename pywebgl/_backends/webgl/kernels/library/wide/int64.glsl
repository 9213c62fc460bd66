// A row's call of `name` on int64 goes to i64_name, and on uint64 to u64_name. See `kernels/wide/rows.py`.

#define i64_add u64_add
#define i64_subtract u64_subtract
#define i64_mul u64_mul
#define i64_negative u64_negative
#define i64_equal u64_equal
#define i64_bitwise_left_shift u64_bitwise_left_shift

uvec2 u64_add(uvec2 a, uvec2 b) {
  uvec2 sum = a + b;
  return uvec2(sum.x, sum.y + uint(sum.x < a.x));
}

uvec2 u64_subtract(uvec2 a, uvec2 b) { return uvec2(a.x - b.x, a.y - b.y - uint(a.x < b.x)); }

uvec2 u64_negative(uvec2 a) { return uvec2(0u - a.x, 0u - a.y - uint(a.x != 0u)); }

uvec2 u64_product(uint a, uint b) { return uvec2(a * b, high_product(uvec4(a), uvec4(b)).x); }

uvec2 u64_mul(uvec2 a, uvec2 b) { return u64_product(a.x, b.x) + uvec2(0u, a.x * b.y + a.y * b.x); }

bool u64_equal(uvec2 a, uvec2 b) { return a == b; }

bool u64_less(uvec2 a, uvec2 b) { return pick(a.y == b.y, a.x < b.x, a.y < b.y); }
bool i64_less(uvec2 a, uvec2 b) { return pick(a.y == b.y, a.x < b.x, int(a.y) < int(b.y)); }

uvec2 u64_max(uvec2 a, uvec2 b) { return pick(u64_less(a, b), b, a); }
uvec2 i64_max(uvec2 a, uvec2 b) { return pick(i64_less(a, b), b, a); }

uvec2 u64_min(uvec2 a, uvec2 b) { return pick(u64_less(b, a), b, a); }
uvec2 i64_min(uvec2 a, uvec2 b) { return pick(i64_less(b, a), b, a); }

uvec2 i64_clamp(uvec2 x, uvec2 lowest, uvec2 highest) { return i64_min(i64_max(x, lowest), highest); }

bool i64_is_negative(uvec2 a) { return a.y >= 0x80000000u; }

uvec2 i64_negative_if(bool wanted, uvec2 a) { return pick(wanted, u64_negative(a), a); }

uvec2 i64_abs(uvec2 a) { return i64_negative_if(i64_is_negative(a), a); }

// By 0 to 63 places. GLSL does not define a shift by 32, so the bits that cross over go in two steps.
uvec2 u64_shift_left(uvec2 a, int count) {
  int n = count & 31;
  return pick(count < 32, uvec2(a.x << n, a.y << n | a.x >> 1 >> (31 - n)), uvec2(0u, a.x << n));
}

uvec2 u64_shift_right(uvec2 a, int count) {
  int n = count & 31;
  return pick(count < 32, uvec2(a.x >> n | a.y << 1 << (31 - n), a.y >> n), uvec2(a.y >> n, 0u));
}

uvec2 u64_bitwise_left_shift(uvec2 a, uvec2 b) {
  return pick(all(bvec2(b.y == 0u, b.x < 64u)), u64_shift_left(a, int(b.x)), uvec2(0));
}

uvec2 u64_bitwise_right_shift(uvec2 a, uvec2 b) {
  return pick(all(bvec2(b.y == 0u, b.x < 64u)), u64_shift_right(a, int(b.x)), uvec2(0));
}

uvec2 i64_bitwise_right_shift(uvec2 a, uvec2 b) {
  uint signs = uint(int(a.y) >> 31);
  return u64_bitwise_right_shift(a ^ signs, b) ^ signs;
}

// 64 for zero. A float holds 24 bits exactly, and its exponent is then the place of the highest.
int u64_leading_zeros(uvec2 a) {
  uint word = pick(a.y == 0u, a.x, a.y);
  int dropped = pick(word > 0xffffffu, 8, 0);
  int bits = max(0, (floatBitsToInt(float(int(word >> dropped))) >> 23) - 126) + dropped;
  return pick(a.y == 0u, 64, 32) - bits;
}

// The quotient in xy and the remainder in zw. Both are 0 for a divisor of 0.
uvec4 u64_divide(uvec2 a, uvec2 b) {
  if (b == uvec2(0)) return uvec4(0);
  if ((a.y | b.y) == 0u) {
    uint small = a.x / b.x;
    return uvec4(small, 0u, a.x - small * b.x, 0u);
  }
  // Each round takes off an estimate of the quotient that is a little too low, and gains over 17 bits.
  // So no device's rounding of floats matters.
  float inverse = 0.999996 / (float(b.y) * 4294967296.0 + float(b.x));
  uvec2 quotient = uvec2(0);
  for (int turn = 0; turn < ROUNDS(6) && !u64_less(a, b); turn++) {
    uvec2 part = u64_of_whole_part(max(1.0, (float(a.y) * 4294967296.0 + float(a.x)) * inverse));
    quotient = u64_add(quotient, part);
    a = u64_subtract(a, u64_mul(part, b));
  }
  return uvec4(quotient, a);
}

uvec2 u64_floored_quotient(uvec2 a, uvec2 b) { return u64_divide(a, b).xy; }
uvec2 u64_floored_remainder(uvec2 a, uvec2 b) { return u64_divide(a, b).zw; }
uvec2 u64_truncated_remainder(uvec2 a, uvec2 b) { return u64_divide(a, b).zw; }

uvec2 i64_floored_quotient(uvec2 a, uvec2 b) {
  uvec4 sizes = u64_divide(i64_abs(a), i64_abs(b));
  if (!i64_is_negative(a ^ b)) return sizes.xy;
  return pick(sizes.zw == uvec2(0), u64_negative(sizes.xy), ~sizes.xy);
}

uvec2 i64_truncated_remainder(uvec2 a, uvec2 b) {
  return i64_negative_if(i64_is_negative(a), u64_divide(i64_abs(a), i64_abs(b)).zw);
}

uvec2 i64_floored_remainder(uvec2 a, uvec2 b) {
  uvec2 rest = i64_truncated_remainder(a, b);
  return pick(all(bvec2(rest != uvec2(0), i64_is_negative(rest ^ b))), u64_add(rest, b), rest);
}

uvec2 u64_power_of(uvec2 base, uvec2 exponent) {
  uvec2 result = uvec2(1, 0);
  for (int bit = 0; bit < ROUNDS(64) && exponent != uvec2(0); bit++) {
    result = u64_mul(result, pick((exponent.x & 1u) == 0u, uvec2(1, 0), base));
    base = u64_mul(base, base);
    exponent = u64_shift_right(exponent, 1);
  }
  return result;
}

uvec2 i64_power_of(uvec2 base, uvec2 exponent) {
  bool inverted = i64_is_negative(exponent);
  if (all(bvec2(inverted, i64_abs(base) != uvec2(1, 0)))) return uvec2(0);
  return u64_power_of(base, pick(inverted, uvec2(exponent.x & 1u, 0u), exponent));
}
