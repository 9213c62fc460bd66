// No real record has this index, so it sorts after them all.
const ivec2 LAST_RECORD = ivec2(0x7fffffff);

// An int that orders as the float does, with both zeros equal and every NaN the largest.
int float_key(float x) {
  int bits = floatBitsToInt(x);
  int size = bits & 0x7fffffff;
  return size > 0x7f800000 ? 0x7fffffff : bits < 0 ? -size : size;
}

bool comes_first(ivec2 a, ivec2 b) { return (a.x == b.x ? a.y : a.x) <= (a.x == b.x ? b.y : b.x); }

void order_records(inout ivec2 a, inout ivec2 b) {
  ivec2 swap = (a ^ b) & (int(comes_first(a, b)) - 1);
  a ^= swap;
  b ^= swap;
}
