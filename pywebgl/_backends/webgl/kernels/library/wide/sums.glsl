// Sums of products, four lanes at a time.

void u64_add_product(inout wide4 sum, wide4 a, wide4 b) {
  uvec4 low = a.low * b.low;
  sum.low += low;
  sum.high += high_product(a.low, b.low) + a.low * b.high + a.high * b.low + uvec4(lessThan(sum.low, low));
}

void u64_add_products(inout wide4 sum, wide4 a, wide4 b, wide4 c, wide4 d, wide4 factors) {
  for (int term = 0; term < ROUNDS(4); term++) {
    u64_add_product(sum, a, wide4(factors.low.xxxx, factors.high.xxxx));
    a = b;
    b = c;
    c = d;
    factors = turned(factors, uvec2(0));
  }
}

// A running float64 sum is a 96-bit integer, in units of 2^(scale - 2108). Its largest term so far fills
// the lower two words. That keeps 9 bits more than a float64, and nothing is normalised or rounded until
// the end. `specials` has a bit for +inf and one for -inf, and both together mean NaN.
struct f64_sum { uvec4 low, middle, high; ivec4 scale; uvec4 specials; };

const int F64_NO_SCALE = -0x10000;

f64_sum f64_empty_sum() { return f64_sum(uvec4(0), uvec4(0), uvec4(0), ivec4(F64_NO_SCALE), uvec4(0)); }

// The low word of (high, low) shifted right by 0 to 31 places.
uvec4 funnel_right(uvec4 high, uvec4 low, ivec4 count) { return low >> count | high << 1 << (31 - count); }

void f64_raise_scale(inout f64_sum sum, ivec4 scale) {
  ivec4 gap = min(scale - sum.scale, 95), count = gap & 31;
  uvec4 signs = uvec4(ivec4(sum.high) >> 31);
  bvec4 one = greaterThan(gap, ivec4(31)), two = greaterThan(gap, ivec4(63));
  uvec4 low = select(two, sum.high, select(one, sum.middle, sum.low));
  uvec4 middle = select(two, signs, select(one, sum.high, sum.middle)), high = select(one, signs, sum.high);
  // To the nearest, or the least of negative sums would leave -1 behind.
  uvec4 below = select(two, sum.middle, select(one, sum.low, uvec4(0)));
  uvec4 half_unit = funnel_right(low, below, count) >> 31;
  sum.low = funnel_right(middle, low, count) + half_unit;
  uvec4 carry = half_unit & uvec4(equal(sum.low, uvec4(0)));
  sum.middle = funnel_right(high, middle, count) + carry;
  sum.high = funnel_right(signs, high, count) + (carry & uvec4(equal(sum.middle, uvec4(0))));
  sum.scale = scale;
}

// `signs` is all ones in the lanes where the term is negative.
void f64_add_scaled(inout f64_sum sum, wide4 size, ivec4 scale, uvec4 signs) {
  // After terms that cancel, smaller ones keep their bits.
  sum.scale = select(equal(sum.low | sum.middle | sum.high, uvec4(0)), scale, sum.scale);
  if (any(greaterThan(scale, sum.scale))) f64_raise_scale(sum, max(scale, sum.scale));
  ivec4 gap = sum.scale - scale;
  uvec4 near = uvec4((gap - 32) >> 31), within_reach = uvec4((gap - 64) >> 31);
  uvec4 high = size.high >> (gap & 31), low = funnel_right(size.high, size.low, gap & 31);
  low = (low & near | high & ~near) & within_reach;
  high &= near;
  // The sum is inverted around the addition, which makes it a subtraction.
  uvec4 new_low = (sum.low ^ signs) + low, new_middle = (sum.middle ^ signs) + high;
  uvec4 carry = uvec4(lessThan(new_low, low)), carried = new_middle + carry;
  sum.high = ((sum.high ^ signs) + uvec4(lessThan(new_middle, high)) + uvec4(lessThan(carried, carry))) ^ signs;
  sum.middle = carried ^ signs;
  sum.low = new_low ^ signs;
}

ivec4 f64_exponent_fields(wide4 x) { return ivec4(x.high >> 20 & 0x7ffu); }

bvec4 f64_are_zero(wide4 x) { return equal(x.low | x.high << 1, uvec4(0)); }

// All that is infinite, NaN or subnormal.
bvec4 f64_are_unusual(wide4 x) { return both(equal((f64_exponent_fields(x) + 1) & 0x7fe, ivec4(0)), not(f64_are_zero(x))); }

wide4 f64_significands(wide4 x) { return wide4(x.low, x.high & 0xfffffu | 0x100000u); }

// The bits for `f64_sum.specials` that the magnitudes have, as if they had these signs.
uvec4 f64_specials(wide4 x, uvec4 signs) {
  uvec4 bits = select(bvec4(x.low | x.high << 12), uvec4(3), 1u - signs);
  return select(equal(f64_exponent_fields(x), ivec4(0x7ff)), bits, uvec4(0));
}

// Gives a subnormal its leading one. Its exponent field then goes to zero or below.
void f64_normalise(wide4 x, inout wide4 significand, inout ivec4 exponent) {
  uvec4 high = x.high & 0xfffffu;
  // The top 21 bits that are not all zero. A float holds them exactly, and its exponent counts them.
  bvec4 in_high = notEqual(high, uvec4(0)), in_middle = notEqual(x.low >> 11, uvec4(0));
  uvec4 top = select(in_high, high, select(in_middle, x.low >> 11, x.low));
  ivec4 below = select(in_high, ivec4(32), ivec4(in_middle) * 11);
  ivec4 count = min(179 - below - (floatBitsToInt(vec4(ivec4(top))) >> 23), 63), n = count & 31;
  bvec4 far = greaterThan(count, ivec4(31)), subnormal = equal(exponent, ivec4(0));
  wide4 moved = wide4(select(far, uvec4(0), x.low << n), select(far, x.low << n, high << n | x.low >> 1 >> (31 - n)));
  significand = wide_select(subnormal, moved, significand);
  exponent = select(subnormal, 1 - count, exponent);
}

void f64_add_term(inout f64_sum sum, wide4 x) {
  uvec4 signs = uvec4(ivec4(x.high) >> 31);
  ivec4 exponent = f64_exponent_fields(x);
  uvec4 high = x.high & 0xfffffu | uvec4(min(exponent, 1)) << 20;
  sum.specials |= f64_specials(x, signs);
  f64_add_scaled(sum, wide4(x.low << 11, high << 11 | x.low >> 21), max(exponent, 1) + 1022, signs);
}

void f64_add_product(inout f64_sum sum, wide4 x, wide4 y) {
  uvec4 signs = uvec4(ivec4(x.high ^ y.high) >> 31);
  bvec4 zero = either(f64_are_zero(x), f64_are_zero(y));
  ivec4 a_exponent = f64_exponent_fields(x), b_exponent = f64_exponent_fields(y);
  wide4 a = f64_significands(x), b = f64_significands(y);
  if (any(either(f64_are_unusual(x), f64_are_unusual(y)))) {
    uvec4 specials = f64_specials(x, signs) | f64_specials(y, signs);
    sum.specials |= select(both(zero, bvec4(specials)), uvec4(3), specials);
    f64_normalise(x, a, a_exponent);
    f64_normalise(y, b, b_exponent);
  }
  // Digits of 14 bits, whose products add up with no overflow. The three lowest reach no bit that is kept.
  uvec4 a0 = a.low << 3 & 0x3fffu, a1 = a.low >> 11 & 0x3fffu, a2 = (a.low >> 25 | a.high << 7) & 0x3fffu, a3 = a.high >> 7;
  uvec4 b0 = b.low << 3 & 0x3fffu, b1 = b.low >> 11 & 0x3fffu, b2 = (b.low >> 25 | b.high << 7) & 0x3fffu, b3 = b.high >> 7;
  uvec4 c3 = a0 * b3 + a1 * b2 + a2 * b1 + a3 * b0 + ((a0 * b2 + a1 * b1 + a2 * b0) >> 14);
  uvec4 c4 = a1 * b3 + a2 * b2 + a3 * b1 + (c3 >> 14);
  uvec4 c5 = a2 * b3 + a3 * b2 + (c4 >> 14);
  uvec4 low = c5 << 22 | (c4 & 0x3fffu) << 8 | c3 >> 6 & 0xffu, high = (a3 * b3 << 4) + (c5 >> 10);
  uvec4 kept = uvec4(zero) - 1u;
  f64_add_scaled(sum, wide4(low & kept, high & kept), select(zero, ivec4(F64_NO_SCALE), a_exponent + b_exponent), signs);
}

void f64_add_products(inout f64_sum sum, wide4 a, wide4 b, wide4 c, wide4 d, wide4 factors) {
  for (int term = 0; term < ROUNDS(4); term++) {
    f64_add_product(sum, a, wide4(factors.low.xxxx, factors.high.xxxx));
    a = b;
    b = c;
    c = d;
    factors = turned(factors, uvec2(0));
  }
}

uvec2 f64_rounded_sum(uvec2 lower, uint upper, int scale, uint specials) {
  if (specials != 0u) return uvec2(0u, specials == 3u ? 0x7ff80000u : specials == 2u ? 0xfff00000u : 0x7ff00000u);
  uint sign_bit = upper & 0x80000000u;
  if (sign_bit != 0u) {
    upper = ~upper + uint(lower == uvec2(0));
    lower = u64_negative(lower);
  }
  if (upper == 0u && lower == uvec2(0)) return uvec2(0);
  if (upper != 0u) {
    int excess = 64 - u64_leading_zeros(uvec2(upper, 0u));
    lower = f64_sticky_shift(lower, excess) | uvec2(0u, upper << (32 - excess));
    scale += excess;
  }
  int zeros = u64_leading_zeros(lower);
  return f64_rounded(Ext(u64_shift_left(lower, zeros), uint(scale - zeros - 2045), sign_bit));
}

wide4 f64_total(f64_sum sum) { return f64_rounded_sum_x4(wide4(sum.low, sum.middle), sum.high, sum.scale, sum.specials); }
