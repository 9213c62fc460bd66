// The player's entry points for pictures, which stay out of Python's memory. pictures.py has their shaders.
// A fault of the picture or canvas, not of the context, is returned as "refused <why>".
({ gl, textures, programs, bindPage, play, faults }) => {
  const is = (source, type) => type in globalThis && source instanceof globalThis[type];

  function sizeOf(source) {
    if (is(source, "HTMLImageElement")) return source.complete ? [source.naturalWidth, source.naturalHeight] : [0, 0];
    if (is(source, "HTMLVideoElement")) return source.readyState > 1 ? [source.videoWidth, source.videoHeight] : [0, 0];
    if (is(source, "VideoFrame")) return [source.displayWidth, source.displayHeight];
    if (is(source, "ImageData")) return source.data.length ? [source.width, source.height] : [0, 0];
    const others = ["ImageBitmap", "OffscreenCanvas", "HTMLCanvasElement"];
    return others.some((type) => is(source, type)) ? [source.width, source.height] : [];
  }

  // A part of the source on a new canvas. Reusing one would let a cross-origin picture taint it for good.
  function cut(source, [x, y, width, height]) {
    const context = new OffscreenCanvas(width, height).getContext("2d");
    if (is(source, "ImageData")) context.putImageData(source, -x, -y);
    else context.drawImage(source, -x, -y, ...sizeOf(source));
    return context.canvas;
  }

  function use(id, uniforms) {
    const program = programs.get(id);
    gl.useProgram(program.handle);
    gl.uniform4iv(program.uniforms, uniforms);
  }

  function withPictures(sources, action) {
    const handles = sources.map(() => gl.createTexture());
    try {
      sources.forEach((source, unit) => {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, handles[unit]);
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
        gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, source);
      });
      action();
    } finally {
      handles.forEach((handle) => gl.deleteTexture(handle));
    }
  }

  const refusing = (action) =>
    faults.guarded((commands, ...parameters) => {
      play(commands);
      let refusal;
      try {
        refusal = action(...parameters);
      } catch (error) {
        if (!(error instanceof DOMException)) throw error;
        refusal = `refused ${error.message}`;
      }
      return refusal && !faults.responds() ? "lost" : refusal;
    });

  return {
    measurePicture: (source) => JSON.stringify(sizeOf(source)),

    importPicture: refusing((program, id, source, listing) => {
      const [texture, tiles, [width]] = [textures.get(id), JSON.parse(listing), sizeOf(source)];
      for (const tile of tiles) {
        // WebGL takes a bitmap as it is, premultiplied or not, while a canvas knows how to undo that.
        const sources = tiles.length > 1 ? [cut(source, tile)] : [source];
        if (tiles.length === 1 && is(source, "ImageBitmap")) sources.push(cut(source, tile));
        withPictures(sources, () => {
          for (let page = 0; page < texture.pages; page++) {
            bindPage(texture, page);
            gl.viewport(0, 0, texture.width, texture.height);
            use(program, [...tile, width, texture.width, page * texture.height, sources.length]);
            gl.drawArrays(gl.TRIANGLES, 0, 3);
          }
        });
      }
    }),

    showPicture: refusing((program, id, canvas, width, height, listing) => {
      if (!is(canvas, "OffscreenCanvas") && !is(canvas, "HTMLCanvasElement")) return "refused type";
      const [context, texture] = [canvas.getContext("2d"), textures.get(id)];
      if (!context) return "refused the canvas already has a context that is not 2d";
      if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
      context.reset();
      gl.bindFramebuffer(gl.FRAMEBUFFER, null);
      gl.activeTexture(gl.TEXTURE0);
      gl.bindTexture(gl.TEXTURE_2D_ARRAY, texture.handle);
      for (const [x, y, across, down] of JSON.parse(listing)) {
        if (gl.canvas.width !== across) gl.canvas.width = across;
        if (gl.canvas.height !== down) gl.canvas.height = down;
        if (gl.drawingBufferWidth < across || gl.drawingBufferHeight < down) return "refused no room to draw it";
        gl.viewport(0, 0, across, down);
        use(program, [x, y + down - 1, width, 0, texture.width, texture.height, 0, 0]);
        gl.drawArrays(gl.TRIANGLES, 0, 3);
        context.drawImage(gl.canvas, x, y);
      }
    }),
  };
}
