// Proves, with one tiny draw, that this many render targets work, that arithmetic keeps all 32 bits, and that
// the `helpers` which kernels rely on survive the driver's compiler.
// Drivers have called a framebuffer complete and then drawn nothing to it, so limits are not taken on trust.
// Returns "" or what went wrong. Two more draws tell `learn` whether the driver cuts a long loop short,
// and whether it allows what `Traits` calls `paired`, `linear` and `relayed`.
(helpers) => (player, targets, learn) => {
  const { gl, faults, textures, programs, create, upload, bindPage, readInto, startLinking, finishLinking } = player;
  const [SIDE, INPUT, OUTPUT, PROGRAM, START] = [2, -1, -2, -1, 3];
  const ROUNDS = 2 ** 16 + 8;
  const range = (count) => [...Array(count).keys()];
  const bits = (number) => new Uint32Array(Float32Array.of(number).buffer)[0];
  const factors = (texel) => [4093 + texel, 4091 * 2 ** 60]; // their product is exact, in 24 bits
  const integers = (texel) => [2147483629 - texel, 0xffc12345 + texel]; // the second is a NaN's bits
  // The first row of texels tries arithmetic, and the second the helpers.
  const inputs = (texel) =>
    texel < SIDE ? [...factors(texel).map(bits), ...integers(texel)] : [NaN, Infinity, 2 ** 24, 1].map(bits);

  const source = `#version 300 es
    precision highp float;
    precision highp int;
    uniform highp usampler2DArray given;
    uniform ivec4 u[1];
    ${range(targets).map((t) => `layout(location = ${t}) out uvec4 target${t};`).join("\n")}
    ${helpers}
    uvec4 arithmetic(uvec4 x) {
      vec2 f = uintBitsToFloat(x.xy);
      return uvec4(floatBitsToUint(f.x * f.y + f.y), int(x.z) / u[0].x, x.z * x.w, x.w);
    }
    uvec4 helped(uvec4 x) {
      vec4 f = uintBitsToFloat(x), total = f.zzzz, error = vec4(0);
      bvec4 finite = lessThan(x, uvec4(0x7f800000));
      vec4 kept = select(finite, f, f.wwww), replaced = select(not(finite), f.wwww, f), larger = greatest(f.wwww, f);
      add_exactly(total, error, f.wwww);
      add_exactly(total, error, f.wwww);
      return uvec4(
        floatBitsToUint(kept) == x.wwzw && floatBitsToUint(replaced) == x.wwzw,
        is_nan(f) == bvec4(true, false, false, false),
        is_nan(larger).x && floatBitsToUint(larger.yzw) == x.yzw,
        floatBitsToUint(with_error(total, error).x));
    }
    uvec4 allowed(uvec4 x) {
      vec2 at = gl_FragCoord.xy;
      float infinity = uintBitsToFloat(0x7f800000u + uint(u[0].w));
      vec4 own = vec4(at.x + 2.0 * at.y, at.y < 1.0 ? 1.0 : infinity, 1, 1);
      vec4 handed = vec4(from_left(own).xy, from_right(own).xy);
      vec4 sent = vec4(0.5 + 2.0 * at.y, own.y, 1.5 + 2.0 * at.y, own.y);
      vec2 byTheEdge = vec2(8192.0 + at.x, 1.0 + (at.y - 1.0) / 8192.0) / 2.0;
      return uvec4(floatBitsToUint(handed) == floatBitsToUint(sent), texture(given, vec3(byTheEdge, 0)) == x, 0, 0);
    }
    void main() {
      uvec4 x = texelFetch(given, ivec3(gl_FragCoord.xy, 0), 0);
      uvec4 y = gl_FragCoord.y < 1.0 ? arithmetic(x) : helped(x), allowances = allowed(x);
      if (u[0].z != 0) y = allowances;
      for (int k = 0; k < u[0].y; k++) y = uvec4(k + 1, y.y * y.y + uint(k), 0, 0);
      ${range(targets).map((t) => `target${t} = y + ${t}u;`).join("\n")}
    }`;
  const SUBJECTS = [
    ["float32 arithmetic", "int32 division", "uint32 multiplication", "copying 32 bits"],
    ["selection past NaN and infinity", "the test for NaN", "the maximum of NaN", "a compensated sum"],
  ];
  function expected(texel) {
    if (texel >= SIDE) return [1, 1, 1, bits(2 ** 24 + 2)];
    const [[a, b], [c, d]] = [factors(texel), integers(texel)];
    return [bits(a * b + b), Math.trunc(c / START), Math.imul(c, d), d];
  }

  function drawn(side, rounds, allowances = 0) {
    bindPage(textures.get(OUTPUT), 0);
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, textures.get(INPUT).handle);
    gl.viewport(0, 0, side, side);
    gl.uniform4iv(programs.get(PROGRAM).uniforms, [START, rounds, allowances, 0]);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    const words = new Uint32Array(targets * SIDE * SIDE * 4);
    readInto([OUTPUT, SIDE], words);
    return words;
  }

  function attempt() {
    startLinking(JSON.stringify([[PROGRAM, source, ["given"]]]));
    create(OUTPUT, SIDE, SIDE, 1, targets, 4);
    create(INPUT, SIDE, SIDE, 1, 1, 4);
    const given = range(SIDE * SIDE).flatMap(inputs);
    gl.activeTexture(gl.TEXTURE0);
    upload(textures.get(INPUT), Uint32Array.from(given));
    const log = finishLinking(PROGRAM);
    if (log) return `a shader was refused: ${log}`;
    const found = drawn(SIDE, 0);
    if (!found.some(Boolean)) return "a draw left no result";
    const wanted = range(targets).flatMap((t) => range(SIDE * SIDE).flatMap(expected).map((word) => word + t));
    const wrong = Uint32Array.from(wanted).findIndex((word, at) => word !== found[at]);
    if (wrong >= 0) return `${SUBJECTS[Math.floor(wrong / (4 * SIDE)) % SIDE][wrong % 4]} gave a wrong result`;
    const allowances = drawn(SIDE, 0, 1);
    const [paired, linear] = [0, 1].map((lane) => range(SIDE * SIDE).every((at) => allowances[4 * at + lane] === 1));
    const relayed = gl.getParameter(gl.MAX_VARYING_VECTORS) >= 30;
    learn({ cuts_loops: drawn(1, ROUNDS)[0] !== ROUNDS, paired, linear, relayed });
    return "";
  }

  let fault;
  try {
    fault = attempt();
  } catch (error) {
    fault = String(error);
  }
  [INPUT, OUTPUT].forEach(player.destroy);
  player.destroyProgram(PROGRAM);
  const error = faults.takeErrors();
  fault ||= error;
  return fault && !faults.responds() ? "lost" : faults.failure() || fault;
}
