// GLSL leaves division with a negative operand undefined.
int exact_quotient(int multiple, int divisor) { return sign(multiple) * (abs(multiple) / divisor); }

// The first filter tap that meets an input which is spread out, or `none`. They repeat every `period`.
int first_tap(int start, int dilation, int spread, int period, int none) {
  for (int tap = 0; tap < min(period, none); tap++) {
    if (abs(start + tap * dilation) % spread == 0) return tap;
  }
  return none;
}
