// The most bytes that textures hold at one time, counted at WebGL's door. pw.stats() tells only what is held now.
export function watchTextures() {
  const GL = WebGL2RenderingContext;
  const { createTexture, texStorage3D, deleteTexture } = GL.prototype;
  const TEXEL_BYTES = { [GL.RGBA8UI]: 4, [GL.RGBA16UI]: 8, [GL.RGBA32UI]: 16 };
  const sizes = new WeakMap();
  let [newest, held, peak] = [null, 0, 0];
  Object.assign(GL.prototype, {
    createTexture() {
      return (newest = createTexture.call(this));
    },
    // pywebgl gives a texture its storage as soon as it has made it.
    texStorage3D(target, levels, format, width, height, layers) {
      sizes.set(newest, width * height * layers * TEXEL_BYTES[format]);
      peak = Math.max(peak, (held += sizes.get(newest)));
      texStorage3D.call(this, target, levels, format, width, height, layers);
    },
    deleteTexture(texture) {
      held -= sizes.get(texture) ?? 0;
      deleteTexture.call(this, texture);
    },
  });
  return { restart: () => (peak = held), bytes: () => peak };
}
