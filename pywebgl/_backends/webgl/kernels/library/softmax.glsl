// A softmax in one pass. A row keeps a `running` pair: its greatest score so far, and the sum of the powers
// relative to that. Whatever was summed with those powers shrinks whenever the greatest score rises.
#define NO_SCORES_YET vec2(uintBitsToFloat(0xff7fffffu), 0)

// From this exponent down, exp() is exactly 0.
const float VANISHING_EXPONENT = -110.0;

// The factor that takes powers relative to `peak` to those relative to one that is at least as high.
float shrinking(float peak, float higher) { return exp(max(peak - higher, VANISHING_EXPONENT)); }

// Takes in the scores that are `used`. The others may be anything, and get a power of 0.
vec4 running_powers(vec4 score, bvec4 used, inout vec2 running, out float shrink) {
  score = select(used, score, vec4(-INF));
  float peak = max(running.x, max(max(score.x, score.y), max(score.z, score.w)));
  shrink = shrinking(running.x, peak);
  vec4 below = score - peak, powers = keep_nan(below, exp(max(below, VANISHING_EXPONENT)));
  running = vec2(peak, running.y * shrink + (powers.x + powers.y + powers.z + powers.w));
  return powers;
}
