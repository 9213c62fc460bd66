// Makes every WebGL2 context report the least that a phone offers, and throw on any call beyond it.
// The real driver still does all the work.

const SIDE = 2048, TARGETS = 4, SAMPLERS = 16, LAYERS = 256, UNIFORM_VECTORS = 224, BLOCK_BYTES = 16384;
const FLOORS = {
  MAX_TEXTURE_SIZE: SIDE,
  MAX_RENDERBUFFER_SIZE: SIDE,
  MAX_CUBE_MAP_TEXTURE_SIZE: SIDE,
  MAX_VIEWPORT_DIMS: new Int32Array([SIDE, SIDE]),
  MAX_3D_TEXTURE_SIZE: LAYERS,
  MAX_ARRAY_TEXTURE_LAYERS: LAYERS,
  MAX_DRAW_BUFFERS: TARGETS,
  MAX_COLOR_ATTACHMENTS: TARGETS,
  MAX_TEXTURE_IMAGE_UNITS: SAMPLERS,
  MAX_COMBINED_TEXTURE_IMAGE_UNITS: 2 * SAMPLERS,
  MAX_FRAGMENT_UNIFORM_VECTORS: UNIFORM_VECTORS,
  MAX_FRAGMENT_UNIFORM_COMPONENTS: 4 * UNIFORM_VECTORS,
  MAX_UNIFORM_BLOCK_SIZE: BLOCK_BYTES,
};
const MISSING_EXTENSIONS = [
  "ext_color_buffer_float",
  "ext_color_buffer_half_float",
  "ext_float_blend",
  "khr_parallel_shader_compile",
];

// With `oneTarget` it still reports four render targets, but a draw to several does nothing and gives no error.
export function actAsSmallDevice({ oneTarget = false } = {}) {
  const restricted = new WeakSet();
  for (const Canvas of [OffscreenCanvas, globalThis.HTMLCanvasElement].filter(Boolean)) {
    const getContext = Canvas.prototype.getContext;
    Canvas.prototype.getContext = function (kind, ...options) {
      const gl = getContext.call(this, kind, ...options);
      if (gl && kind === "webgl2" && !restricted.has(gl)) restricted.add(restrict(gl, oneTarget));
      return gl;
    };
  }
}

function restrict(gl, oneTarget) {
  const wrap = (name, wrapper) => {
    const real = gl[name].bind(gl);
    gl[name] = (...args) => wrapper(real, ...args);
  };
  // `measure` gives rows of [what, amount, limit] for a call's arguments.
  const guard = (name, measure) =>
    wrap(name, (real, ...args) => {
      for (const [what, amount, limit] of measure(...args)) {
        if (amount > limit) throw new RangeError(`small device: ${name} needs ${amount} ${what}, over ${limit}`);
      }
      return real(...args);
    });

  const floors = new Map(Object.entries(FLOORS).map(([name, value]) => [gl[name], value]));
  const offered = (name) => !MISSING_EXTENSIONS.includes(name.toLowerCase());
  wrap("getParameter", (real, name) => (floors.has(name) && !gl.isContextLost() ? floors.get(name) : real(name)));
  wrap("getExtension", (real, name) => (offered(name) ? real(name) : null));
  wrap("getSupportedExtensions", (real) => real()?.filter(offered) ?? null);

  const size = (width, height, layers = 1) => [["texels a side", Math.max(width, height), SIDE], ["layers", layers, LAYERS]];
  const attachment = (point) => [["attachments", point < gl.DEPTH_ATTACHMENT ? point - gl.COLOR_ATTACHMENT0 + 1 : 0, TARGETS]];
  for (const name of ["texStorage2D", "texStorage3D"]) guard(name, (...args) => size(...args.slice(3)));
  guard("texImage3D", (...args) => size(...args.slice(3, 6)));
  guard("texImage2D", (...args) => (args.length === 6 ? size(...pictureSize(args[5])) : size(args[3], args[4])));
  guard("renderbufferStorage", (...args) => size(args[2], args[3]));
  guard("viewport", (...args) => size(args[2], args[3]));
  for (const name of ["framebufferTextureLayer", "framebufferTexture2D", "framebufferRenderbuffer"]) {
    guard(name, (_, point) => attachment(point));
  }
  guard("readBuffer", attachment);
  guard("drawBuffers", (buffers) => [["draw buffers", buffers.length, TARGETS]]);
  guard("activeTexture", (unit) => [["texture units", unit - gl.TEXTURE0 + 1, 2 * SAMPLERS]]);
  guard("shaderSource", (_, source) => [["outputs", outputCount(source), TARGETS]]);
  const measured = new WeakMap();
  guard("useProgram", (program) => {
    if (program && !measured.has(program)) measured.set(program, programNeeds(gl, program));
    return measured.get(program) ?? [];
  });
  const hasSeveralTargets = () => gl.getParameter(gl.DRAW_BUFFER1) === gl.COLOR_ATTACHMENT1;
  if (oneTarget) wrap("drawArrays", (real, ...args) => void (hasSeveralTargets() || real(...args)));
  return gl;
}

const pictureSize = (source) => [
  source.naturalWidth ?? source.videoWidth ?? source.displayWidth ?? source.width,
  source.naturalHeight ?? source.videoHeight ?? source.displayHeight ?? source.height,
];

function outputCount(source) {
  const outputs = source.matchAll(/location\s*=\s*(\d+)\s*\)\s*out\b[^;[]*(?:\[(\d+)\])?/g);
  return Math.max(0, ...Array.from(outputs, ([, location, length]) => +location + +(length ?? 1)));
}

// Uniforms are counted unpacked, one vector each, as the least capable drivers count them.
function programNeeds(gl, program) {
  let samplers = 0, vectors = 0, blockBytes = 0;
  for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); i++) {
    if (gl.getActiveUniforms(program, [i], gl.UNIFORM_BLOCK_INDEX)[0] >= 0) continue;
    const { type, size } = gl.getActiveUniform(program, i);
    const typeName = UNIFORM_TYPES.get(type) ?? "";
    if (typeName.includes("SAMPLER")) samplers += size;
    else vectors += size * (typeName.match(/MAT(\d)/)?.[1] ?? 1);
  }
  for (let i = 0; i < gl.getProgramParameter(program, gl.ACTIVE_UNIFORM_BLOCKS); i++) {
    blockBytes = Math.max(blockBytes, gl.getActiveUniformBlockParameter(program, i, gl.UNIFORM_BLOCK_DATA_SIZE));
  }
  return [["samplers", samplers, SAMPLERS], ["uniform vectors", vectors, UNIFORM_VECTORS], ["bytes in a block", blockBytes, BLOCK_BYTES]];
}

const UNIFORM_TYPES = new Map(
  Object.entries(WebGL2RenderingContext).filter(([name]) => /SAMPLER_|_MAT\d/.test(name)).map(([name, type]) => [type, name]),
);
