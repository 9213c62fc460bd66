// Four 64-bit elements, as they are stored. WebGL refuses `?:` on a struct, so it is chosen with select().
struct wide4 { uvec4 low, high; };

// A loop's most rounds. The compiler cannot see the number, and so does not unroll the loop.
#define ROUNDS(n) (n + int(OPAQUE_ZERO))

wide4 wide4_of(int zero) { return wide4(uvec4(zero), uvec4(zero)); }
wide4 wide4_of(uvec2 all) { return wide4(all.xxxx, all.yyyy); }
wide4 wide4_of(wide4 same) { return same; }
wide4 wide4_of(uvec2 a, uvec2 b, uvec2 c, uvec2 d) { return wide4(uvec4(a.x, b.x, c.x, d.x), uvec4(a.y, b.y, c.y, d.y)); }

uvec2 lane_of(wide4 x, int lane) { return uvec2(x.low[lane], x.high[lane]); }

// Every lane moves down one place, and `last` comes in.
wide4 turned(wide4 x, uvec2 last) { return wide4(uvec4(x.low.yzw, last.x), uvec4(x.high.yzw, last.y)); }

wide4 wide_select(bvec4 which, wide4 yes, wide4 no) {
  return wide4(select(which, yes.low, no.low), select(which, yes.high, no.high));
}

wide4 sign_extended(ivec4 x) { return wide4(uvec4(x), uvec4(x >> 31)); }
