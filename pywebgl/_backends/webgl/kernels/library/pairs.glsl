// Two fragments side by side hand each other a vector: the derivative of it and of zero is exact, bar the
// sign of a zero. That needs a derivative for each row of a quad, which the start-up check looks for.
int pair_side() { return int(gl_FragCoord.x) & 1; }
vec4 from_left(vec4 own) { return -dFdx(intBitsToFloat(floatBitsToInt(own) & (pair_side() - 1))); }
vec4 from_right(vec4 own) { return dFdx(intBitsToFloat(floatBitsToInt(own) & -pair_side())); }
