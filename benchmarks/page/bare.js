// No runtime at all: an upload, one draw and a read. It is the floor that the harness check measures against.
const WIDTH = 512; // texels of four floats
const VERTEX = "void main() { gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1); }";
const FRAGMENT = `uniform highp usampler2D given;
  out highp uvec4 copy;
  void main() { copy = texelFetch(given, ivec2(gl_FragCoord.xy), 0); }`;

export function open() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  const program = gl.createProgram();
  for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
    const shader = gl.createShader(type);
    gl.shaderSource(shader, `#version 300 es\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);

  function texture(height) {
    const made = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, made);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA32UI, WIDTH, height);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    return made;
  }

  function prepare({ inputs: [{ data }] }) {
    const height = data.length / 4 / WIDTH;
    gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture(height), 0);
    gl.viewport(0, 0, WIDTH, height);
    texture(height);
    const whole = [0, 0, WIDTH, height, gl.RGBA_INTEGER, gl.UNSIGNED_INT];
    return () => {
      const bits = new Uint32Array(data.length);
      gl.texSubImage2D(gl.TEXTURE_2D, 0, ...whole, new Uint32Array(data.buffer));
      gl.drawArrays(gl.TRIANGLES, 0, 3);
      gl.readPixels(...whole, bits);
      return [new Float32Array(bits.buffer)];
    };
  }
  return { prepare };
}
