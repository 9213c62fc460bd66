// No real record has this index, so it sorts after them all.
const ivec2 LAST_RECORD = ivec2(0x7fffffff);

bool comes_first(ivec2 a, ivec2 b) { return (a.x == b.x ? a.y : a.x) <= (a.x == b.x ? b.y : b.x); }

void order_records(inout ivec2 a, inout ivec2 b) {
  ivec2 swap = (a ^ b) & (int(comes_first(a, b)) - 1);
  a ^= swap;
  b ^= swap;
}
