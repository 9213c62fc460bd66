// Every launch sets this uniform to 0.
#define OPAQUE_ZERO uint(u[0].w)

// Made from bits that the compiler cannot see, so that it cannot assume them away.
#define INF uintBitsToFloat(0x7f800000u ^ OPAQUE_ZERO)
#define NAN uintBitsToFloat(0x7fc00000u ^ OPAQUE_ZERO)

const ivec4 LANES = ivec4(0, 1, 2, 3);

// isnan() may be optimised to false.
bvec4 is_nan(vec4 x) {
  return greaterThan(ivec4(floatBitsToUint(x) & 0x7fffffffu), ivec4(0x7f800000));
}

bvec4 both(bvec4 a, bvec4 b) { return bvec4(uvec4(a) & uvec4(b)); }
bvec4 either(bvec4 a, bvec4 b) { return bvec4(uvec4(a) | uvec4(b)); }

// By bits. On Metal, mix() with a bvec has been arithmetic, which a NaN or a large number on either side spoils.
ivec4 select(bvec4 which, ivec4 yes, ivec4 no) { return no ^ ((yes ^ no) & -ivec4(which)); }
uvec4 select(bvec4 which, uvec4 yes, uvec4 no) { return no ^ ((yes ^ no) & uvec4(-ivec4(which))); }
vec4 select(bvec4 which, vec4 yes, vec4 no) {
  ivec4 mask = -ivec4(which);
  return intBitsToFloat(floatBitsToInt(yes) & mask | floatBitsToInt(no) & ~mask);
}

// max() and min() may drop a NaN.
vec4 greatest(vec4 a, vec4 b) { return select(is_nan(a), a, select(is_nan(b), b, max(a, b))); }
ivec4 greatest(ivec4 a, ivec4 b) { return max(a, b); }
uvec4 greatest(uvec4 a, uvec4 b) { return max(a, b); }

vec4 least(vec4 a, vec4 b) { return select(is_nan(a), a, select(is_nan(b), b, min(a, b))); }
ivec4 least(ivec4 a, ivec4 b) { return min(a, b); }
uvec4 least(uvec4 a, uvec4 b) { return min(a, b); }

bool within(int at, int extent) { return uint(at) < uint(extent); }

// Takes the fastest-running coordinate off a row-major index.
int take_coordinate(inout int index, int extent) {
  int rest = int(uint(index) / uint(extent));
  int coordinate = index - rest * extent;
  index = rest;
  return coordinate;
}

// Four consecutive elements that start `lane` lanes into `low`.
uvec4 shifted_lanes(uvec4 low, uvec4 high, int lane) {
  bvec4 two = bvec4((lane & 2) != 0);
  uvec4 first = select(two, uvec4(low.zw, high.xy), low);
  uint fifth = (lane & 2) != 0 ? high.z : high.x;
  return select(bvec4((lane & 1) != 0), uvec4(first.yzw, fifth), first);
}

ivec4 truncate_to_int(vec4 x) {
  ivec4 whole = ivec4(clamp(x, -2147483648.0, 2147483520.0));
  whole = select(greaterThan(x, vec4(2147483520.0)), ivec4(0x7fffffff), whole);
  return select(is_nan(x), ivec4(0), whole);
}

uvec4 truncate_to_uint(vec4 x) {
  bvec4 high = both(greaterThan(x, vec4(2147483520.0)), not(is_nan(x)));
  return select(high, uvec4(truncate_to_int(x - 2147483648.0)) + 0x80000000u, uvec4(truncate_to_int(x)));
}

// packHalf2x16() may round as it likes, and flush subnormals.
uvec4 encode_half(vec4 x) {
  uvec4 bits = floatBitsToUint(x);
  uvec4 size = bits & 0x7fffffffu;
  uvec4 normal = min((size - 0x37fff001u + ((size >> 13) & 1u)) >> 13, 0x7c00u);
  uvec4 subnormal = uvec4(ivec4(roundEven(min(abs(x), 1.0) * 16777216.0)));
  uvec4 finite = select(lessThan(size, uvec4(0x38800000u)), subnormal, normal);
  return select(is_nan(x), uvec4(0x7e00u), finite) | ((bits >> 16) & 0x8000u);
}

vec4 decode_half(uvec4 bits) {
  uvec4 size = bits & 0x7fffu;
  uvec4 normal = (size << 13) + select(lessThan(size, uvec4(0x7c00u)), uvec4(0x38000000u), uvec4(0x70000000u));
  uvec4 subnormal = floatBitsToUint(vec4(ivec4(size)) * (1.0 / 16777216.0));
  return uintBitsToFloat(select(lessThan(size, uvec4(0x400u)), subnormal, normal) | ((bits & 0x8000u) << 16));
}

// Knuth's two-sum: `error` collects what rounding takes from `total`.
void add_exactly(inout vec4 total, inout vec4 error, vec4 term) {
  vec4 sum = opaque(total + term);
  vec4 added = opaque(sum - total);
  error += opaque(total - opaque(sum - added)) + opaque(term - added);
  total = sum;
}

// The error of an infinite sum is NaN.
vec4 with_error(vec4 total, vec4 error) { return select(is_nan(opaque(error)), total, total + error); }
