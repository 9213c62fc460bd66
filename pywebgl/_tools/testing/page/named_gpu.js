// Gives the renderer a name that pywebgl does not know, so that it plans as it would for a GPU.
const UNMASKED_RENDERER = 0x9246;

export function actAsGpu() {
  const prototype = WebGL2RenderingContext.prototype;
  const { getParameter } = prototype;
  prototype.getParameter = function (name) {
    const value = getParameter.call(this, name);
    return value && (name === UNMASKED_RENDERER || name === this.RENDERER) ? "Imitated GPU" : value;
  };
}
