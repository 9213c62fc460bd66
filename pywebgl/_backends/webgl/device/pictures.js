// The player's entry points for pictures, which stay out of Python's memory. pictures.py has their shaders.
// A fault of the picture or canvas, not of the context, is returned as "refused <why>".
({ gl, textures, programs, bindPage, play, faults, jobs, openContext }, files) => {
  const is = (source, type) => type in globalThis && source instanceof globalThis[type];

  function sizeOf(source) {
    if (is(source, "HTMLImageElement")) return source.complete ? [source.naturalWidth, source.naturalHeight] : [0, 0];
    if (is(source, "HTMLVideoElement")) return source.readyState > 1 ? [source.videoWidth, source.videoHeight] : [0, 0];
    if (is(source, "VideoFrame")) return [source.displayWidth, source.displayHeight];
    if (is(source, "ImageData")) return source.data.length ? [source.width, source.height] : [0, 0];
    const others = ["ImageBitmap", "OffscreenCanvas", "HTMLCanvasElement"];
    return others.some((type) => is(source, type)) ? [source.width, source.height] : [];
  }

  // What follows works on a source as the browser has it. This is the EXIF orientation that it left unapplied.
  const unapplied = new WeakMap();
  const lastSeen = new WeakMap(); // for an <img>: its address, and what its file says

  function orientationOf(source) {
    if (!is(source, "HTMLImageElement")) return unapplied.get(source) ?? 1;
    if (!sizeOf(source)[0]) return 1;
    if (lastSeen.get(source) !== source.currentSrc) {
      unapplied.set(source, files.ignoredByImage(source));
      lastSeen.set(source, source.currentSrc);
    }
    return unapplied.get(source);
  }

  // A part of the source on a new canvas. Reusing one would let a cross-origin picture taint it for good.
  function cut(source, [x, y, width, height]) {
    const context = openContext("2d", width, height);
    if (typeof context === "string") throw new DOMException(context);
    context.drawImage(source, -x, -y, ...sizeOf(source));
    return context.canvas;
  }

  // The uploads that give one tile: each is a source, and the part of it to take unless that is all.
  // A canvas rounds translucent colours, so it serves only where a direct upload is wrong or may be.
  function uploadsFor(source, tile, whole) {
    const direct = [source, whole ? undefined : tile];
    const throughCanvas = () => [cut(source, tile)];
    // Chromium's WebGL ignores the turn of a frame that is not YUV.
    if (is(source, "VideoFrame") && (source.rotation || source.flip)) return [throughCanvas()];
    // WebGL takes a bitmap as it is, premultiplied or not, while a canvas knows how to undo that.
    if (is(source, "ImageBitmap")) return unapplied.has(source) ? [direct] : [direct, throughCanvas()];
    // Chromium takes a part of no other source that is larger than a texture.
    return [whole ? direct : is(source, "ImageData") ? [cropped(source, tile)] : throughCanvas()];
  }

  function cropped(source, [x, y, width, height]) {
    const part = new ImageData(width, height, { colorSpace: source.colorSpace });
    for (let row = 0; row < height; row++) {
      const start = 4 * ((y + row) * source.width + x);
      part.data.set(source.data.subarray(start, start + 4 * width), 4 * row * width);
    }
    return part;
  }

  function upload(source, part) {
    if (!part) return gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, source);
    const skip = (x, y) => (gl.pixelStorei(gl.UNPACK_SKIP_PIXELS, x), gl.pixelStorei(gl.UNPACK_SKIP_ROWS, y));
    try {
      skip(part[0], part[1]);
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, part[2], part[3], 0, gl.RGBA, gl.UNSIGNED_BYTE, source);
    } finally {
      skip(0, 0);
    }
  }

  function use(id, uniforms) {
    const program = programs.get(id);
    jobs.given++;
    gl.useProgram(program.handle);
    gl.uniform4iv(program.uniforms, uniforms);
  }

  // Calls `action` with the number of uploads that worked. A failed one must not pass for a fault of the context.
  // WebKit's WebGL refuses a bitmap that came from another thread, which its canvas can draw.
  function withPictures(sources, action) {
    if (faults.status()) return;
    const handles = sources.map(() => gl.createTexture());
    try {
      let [taken, error] = [0, ""];
      sources.forEach(([source, part], at) => {
        gl.activeTexture(gl.TEXTURE0 + taken);
        gl.bindTexture(gl.TEXTURE_2D, handles[at]);
        gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
        upload(source, part);
        if (!(error = faults.takeErrors())) taken++;
      });
      if (!taken) throw new DOMException(`its upload failed (${error})`);
      action(taken);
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
    // A bitmap of the colours that a file stores, or why there is none. `file` is Python's bytes, or has them.
    async decodePicture(file) {
      const isBytes = file?.type === "bytes" && "toJs" in file;
      if (is(file, "Response") && !file.ok) return `${file.url} answered with HTTP status ${file.status}`;
      if (!isBytes && !is(file, "Response") && !is(file, "Blob")) return "type";
      try {
        const bytes = isBytes ? file.toJs() : new Uint8Array(await file.arrayBuffer());
        const [bitmap, orientation] = await files.decode(bytes);
        unapplied.set(bitmap, orientation);
        return bitmap;
      } catch (error) {
        return `the browser cannot read this file as a picture: ${error.message}`;
      }
    },

    measurePicture: (source) => JSON.stringify(sizeOf(source).length ? [...sizeOf(source), orientationOf(source)] : []),

    importPicture: refusing((program, id, source, listing) => {
      const [texture, tiles] = [textures.get(id), JSON.parse(listing)];
      const stored = [...sizeOf(source), orientationOf(source)];
      for (const tile of tiles) {
        withPictures(uploadsFor(source, tile, tiles.length === 1), (sources) => {
          for (let page = 0; page < texture.pages; page++) {
            bindPage(texture, page);
            gl.viewport(0, 0, texture.width, texture.height);
            use(program, [...tile, ...stored, 0, texture.width, page * texture.height, sources, 0]);
            gl.drawArrays(gl.TRIANGLES, 0, 3);
          }
        });
      }
    }),

    showPicture: refusing((program, id, canvas, width, height, listing) => {
      if (!is(canvas, "OffscreenCanvas") && !is(canvas, "HTMLCanvasElement")) return "refused type";
      const [context, texture] = [canvas.getContext("2d"), textures.get(id)];
      if (!context) return "refused the canvas already has a context that is not 2d";
      // Setting the size resets a canvas too, and Safari before 17.2 has no other way.
      if (canvas.width === width && canvas.height === height && context.reset) context.reset();
      else Object.assign(canvas, { width, height });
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
