// GLSL leaves division with a negative operand undefined.
int exact_quotient(int multiple, int divisor) { return sign(multiple) * (abs(multiple) / divisor); }

// The first filter tap that meets an input which is spread out, or `none`. They repeat every `period`.
int first_tap(int start, int dilation, int spread, int period, int none) {
  for (int tap = 0; tap < min(period, none); tap++) {
    if (abs(start + tap * dilation) % spread == 0) return tap;
  }
  return none;
}

// Ints that order as the floats do, with both zeros equal and every NaN the largest.
ivec4 float_keys(vec4 x) {
  ivec4 bits = floatBitsToInt(x);
  ivec4 size = bits & 0x7fffffff;
  ivec4 negative = bits >> 31;
  return select(greaterThan(size, ivec4(0x7f800000)), ivec4(0x7fffffff), (size ^ negative) - negative);
}

vec4 keep_any_nan(vec4 x, ivec4 largest_bits) {
  return select(greaterThan(largest_bits, ivec4(0x7f800000)), intBitsToFloat(largest_bits), x);
}
