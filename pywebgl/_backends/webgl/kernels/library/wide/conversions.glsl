// Between float32 and 64-bit integers. Floats are rounded once, to even, and integers saturate.

// GLSL leaves the rounding of float(uint) to the driver.
float u64_to_float(uvec2 a) {
  int zeros = u64_leading_zeros(a);
  uvec2 top = u64_shift_left(a, zeros & 63);
  uint rest = top.y & 0xffu | uint(top.x != 0u), kept = top.y >> 8;
  uint bits = (uint(189 - zeros) << 23) + kept + uint(rest + (kept & 1u) > 0x80u);
  return uintBitsToFloat(pick(zeros == 64, 0u, bits));
}

float i64_to_float(uvec2 a) {
  return uintBitsToFloat(floatBitsToUint(u64_to_float(i64_abs(a))) | a.y & 0x80000000u);
}

// Of the magnitude. It is the largest uint64 if that is too large, and 0 for NaN.
uvec2 u64_of_whole_part(float x) {
  uint size = floatBitsToUint(x) & 0x7fffffffu;
  int exponent = int(size >> 23) - 127;
  uvec2 whole = u64_shift_right(uvec2(0u, size << 8 | 0x80000000u), (63 - exponent) & 63);
  return pick(any(bvec2(exponent < 0, size > 0x7f800000u)), uvec2(0), pick(exponent > 63, ~uvec2(0), whole));
}

uvec2 i64_from_float(float x) {
  bool negative = floatBitsToInt(x) < 0;
  uvec2 most = pick(negative, uvec2(0u, 0x80000000u), uvec2(0xffffffffu, 0x7fffffffu));
  return i64_negative_if(negative, u64_min(u64_of_whole_part(x), most));
}

uvec2 u64_from_float(float x) { return pick(floatBitsToInt(x) < 0, i64_from_float(x), u64_of_whole_part(x)); }
