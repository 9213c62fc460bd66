// A key is an int64 that orders as the value does, with both zeros equal and every NaN the largest.
uvec2 i64_key(uvec2 a) { return a; }

uvec2 u64_key(uvec2 a) { return uvec2(a.x, a.y ^ 0x80000000u); }

uvec2 f64_key(uvec2 a) {
  uvec2 size = uvec2(a.x, a.y & 0x7fffffffu);
  return pick(f64_is_nan(a), uvec2(0xffffffffu, 0x7fffffffu), i64_negative_if(i64_is_negative(a), size));
}

// Whether `a` takes the place of the maximum so far: the first of equals keeps it, but the last NaN wins.
bool i64_outranks(uvec2 a, uvec2 b) { return i64_less(b, a); }
bool u64_outranks(uvec2 a, uvec2 b) { return u64_less(b, a); }
bool f64_outranks(uvec2 a, uvec2 b) { return any(bvec2(f64_is_nan(a), f64_less(b, a))); }

// The key's high word, the index, and the key's low word as an int of the same order.
#define wide_record ivec3

const wide_record LAST_WIDE_RECORD = ivec3(0x7fffffff);

wide_record wide_record_of(uvec2 key, int index) { return ivec3(key.y, index, key.x ^ 0x80000000u); }

bool comes_first(wide_record a, wide_record b) { return pick(a.x == b.x, pick(a.z == b.z, a.y <= b.y, a.z < b.z), a.x < b.x); }

void order_records(inout wide_record a, inout wide_record b) {
  wide_record swap = (a ^ b) & (int(comes_first(a, b)) - 1);
  a ^= swap;
  b ^= swap;
}
