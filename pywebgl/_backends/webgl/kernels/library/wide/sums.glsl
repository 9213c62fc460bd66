// Sums of products, four lanes at a time. They avoid shifts, which SwiftShader does one lane at a time.

uvec4 all_ones_if(bvec4 which) { return uvec4(-ivec4(which)); }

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
uvec4 funnel_right(uvec4 high, uvec4 low, ivec4 count) { return low >> count | (high + high) << (31 - count); }

void f64_raise_scale(inout f64_sum sum, ivec4 scale) {
  ivec4 gap = min(scale - sum.scale, 95), count = gap & 31;
  uvec4 signs = all_ones_if(lessThan(ivec4(sum.high), ivec4(0)));
  bvec4 one = greaterThan(gap, ivec4(31)), two = greaterThan(gap, ivec4(63));
  uvec4 low = select(two, sum.high, select(one, sum.middle, sum.low));
  uvec4 middle = select(two, signs, select(one, sum.high, sum.middle)), high = select(one, signs, sum.high);
  // To the nearest, or the least of negative sums would leave -1 behind.
  uvec4 below = select(two, sum.middle, select(one, sum.low, uvec4(0)));
  uvec4 half_unit = uvec4(lessThan(ivec4(funnel_right(low, below, count)), ivec4(0)));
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
  uvec4 near = all_ones_if(lessThan(gap, ivec4(32))), within_reach = all_ones_if(lessThan(gap, ivec4(64)));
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

uvec4 f64_signs(wide4 x) { return all_ones_if(lessThan(ivec4(x.high), ivec4(0))); }

wide4 f64_significands(wide4 x, ivec4 exponent) {
  return wide4(x.low, x.high & 0xfffffu | uvec4(min(exponent, 1) * 0x100000));
}

// As in `f64_sum`, for the magnitudes.
uvec4 f64_specials(wide4 x, ivec4 exponent) {
  return select(bvec4(x.low | x.high & 0xfffffu), uvec4(3), uvec4(1)) & all_ones_if(equal(exponent, ivec4(0x7ff)));
}

uvec4 f64_signed_specials(uvec4 specials, uvec4 signs) { return specials - (signs & all_ones_if(equal(specials, uvec4(1)))); }

void f64_add_term(inout f64_sum sum, wide4 x) {
  ivec4 exponent = f64_exponent_fields(x);
  uvec4 signs = f64_signs(x), high = f64_significands(x, exponent).high;
  sum.specials |= f64_signed_specials(f64_specials(x, exponent), signs);
  f64_add_scaled(sum, wide4(x.low << 11, high << 11 | x.low >> 21), max(exponent, 1) + 1022, signs);
}

// Gives a subnormal its leading one. Its exponent then goes to zero or below.
void f64_normalise(inout wide4 m, inout ivec4 exponent) {
  // The top 21 bits that are not all zero. A float holds them exactly, and its exponent counts them.
  bvec4 in_high = notEqual(m.high, uvec4(0)), in_middle = notEqual(m.low >> 11, uvec4(0));
  uvec4 top = select(in_high, m.high, select(in_middle, m.low >> 11, m.low));
  ivec4 below = select(in_high, ivec4(32), ivec4(in_middle) * 11);
  ivec4 count = min(179 - below - (floatBitsToInt(vec4(ivec4(top))) >> 23), 63), n = count & 31;
  bvec4 far = greaterThan(count, ivec4(31));
  m = wide4(select(far, uvec4(0), m.low << n), select(far, m.low << n, m.high << n | m.low >> 1 >> (31 - n)));
  exponent = max(exponent, 1) - count;
}

// Ready to multiply: digits of 14 bits, lowest first, whose products add up with no overflow.
struct f64_factors { uvec4 d0, d1, d2, d3; ivec4 exponent; uvec4 signs, specials; };

f64_factors f64_factors_of(wide4 x) {
  ivec4 exponent = f64_exponent_fields(x);
  wide4 m = f64_significands(x, exponent);
  bvec4 zero = equal(m.low | m.high, uvec4(0));
  uvec4 specials = uvec4(0);
  if (any(both(equal((exponent + 1) & 0x7fe, ivec4(0)), not(zero)))) {
    specials = f64_specials(x, exponent);
    f64_normalise(m, exponent);
  }
  uvec4 d0 = (m.low & 0x7ffu) * 8u, d1 = m.low >> 11 & 0x3fffu, d2 = m.low >> 25 | (m.high & 0x7fu) * 128u;
  return f64_factors(d0, d1, d2, m.high >> 7, select(zero, ivec4(F64_NO_SCALE), exponent), f64_signs(x), specials);
}

void f64_add_factors(inout f64_sum sum, f64_factors a, f64_factors b) {
  uvec4 signs = a.signs ^ b.signs, specials = a.specials | b.specials;
  bvec4 times_zero = both(bvec4(specials), equal(a.d3 * b.d3, uvec4(0)));
  sum.specials |= select(times_zero, uvec4(3), f64_signed_specials(specials, signs));
  // The three lowest products of digits reach no bit that is kept.
  uvec4 c2 = a.d0 * b.d2 + a.d1 * b.d1 + a.d2 * b.d0;
  uvec4 c3 = a.d0 * b.d3 + a.d1 * b.d2 + a.d2 * b.d1 + a.d3 * b.d0 + (c2 >> 14);
  uvec4 c4 = a.d1 * b.d3 + a.d2 * b.d2 + a.d3 * b.d1 + (c3 >> 14);
  uvec4 c5 = a.d2 * b.d3 + a.d3 * b.d2 + (c4 >> 14);
  uvec4 low = c5 * 0x400000u | (c4 & 0x3fffu) * 256u | c3 >> 6 & 0xffu, high = a.d3 * b.d3 * 16u + (c5 >> 10);
  f64_add_scaled(sum, wide4(low, high), a.exponent + b.exponent, signs);
}

void f64_add_product(inout f64_sum sum, wide4 a, wide4 b) { f64_add_factors(sum, f64_factors_of(a), f64_factors_of(b)); }

void f64_add_products(inout f64_sum sum, wide4 a, wide4 b, wide4 c, wide4 d, wide4 factors) {
  f64_factors f = f64_factors_of(factors);
  for (int term = 0; term < ROUNDS(4); term++) {
    f64_factors first = f64_factors(f.d0.xxxx, f.d1.xxxx, f.d2.xxxx, f.d3.xxxx, f.exponent.xxxx, f.signs.xxxx, f.specials.xxxx);
    f64_add_factors(sum, f64_factors_of(a), first);
    f = f64_factors(f.d0.yzww, f.d1.yzww, f.d2.yzww, f.d3.yzww, f.exponent.yzww, f.signs.yzww, f.specials.yzww);
    a = b;
    b = c;
    c = d;
  }
}

uvec2 f64_rounded_sum(uvec2 lower, uint upper, int scale, uint specials) {
  bool negative = upper >= 0x80000000u;
  upper = pick(negative, ~upper + uint(lower == uvec2(0)), upper);
  lower = i64_negative_if(negative, lower);
  int excess = 64 - u64_leading_zeros(uvec2(upper, 0u));
  lower = f64_sticky_shift(lower, excess) | uvec2(0u, upper << ((32 - excess) & 31));
  int zeros = u64_leading_zeros(lower), exponent = scale + excess - zeros - 2045;
  uvec2 finite = f64_rounded(Ext(u64_shift_left(lower, zeros & 63), uint(exponent), uint(negative) << 31));
  uvec2 special = pick(specials == 3u, F64_NAN, f64_flipped(F64_INFINITY, uint(specials == 2u) << 31));
  return pick(specials != 0u, special, pick(zeros == 64, F64_ZERO, finite));
}

wide4 f64_total(f64_sum sum) { return f64_rounded_sum_x4(wide4(sum.low, sum.middle), sum.high, sum.scale, sum.specials); }
