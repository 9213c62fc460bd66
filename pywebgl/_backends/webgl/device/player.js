// Carries out the command stream of commands.py on one WebGL2 context. It decides nothing.
// Entry points return "" on success, and otherwise what went wrong.
(openContext, { nextTask, until }, watch, selfCheck, pictureEntries, pictureFiles) => {
  const gl = openContext("webgl2", 1, 1, { antialias: false, depth: false, powerPreference: "high-performance" });
  if (typeof gl === "string") return gl;
  gl.disable(gl.DITHER); // on by default, and free to change the colours shown

  const [CREATE, DELETE, DELETE_PROGRAM, POISON, TABLE, DRAW, START_TIMER, STOP_TIMER, POINTS] = Array(9).keys();
  const FORMATS = {
    1: { internal: gl.RGBA8UI, type: gl.UNSIGNED_BYTE, view: "u8", ones: 0xff },
    2: { internal: gl.RGBA16UI, type: gl.UNSIGNED_SHORT, view: "u16", ones: 0xffff },
    4: { internal: gl.RGBA32UI, type: gl.UNSIGNED_INT, view: "u32", ones: 0xffffffff },
  };
  const textures = new Map();
  const programs = new Map();
  const parallel = gl.getExtension("KHR_parallel_shader_compile");
  const timer = gl.getExtension("EXT_disjoint_timer_query_webgl2");
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : gl.RENDERER);
  let findings = {}; // of the self-check
  // A browser may hide the driver's name, but only llvmpipe cuts loops short.
  const isLlvmpipe = () => findings.cuts_loops || /llvmpipe/i.test(renderer);
  const mostViewport = Math.min(...(gl.getParameter(gl.MAX_VIEWPORT_DIMS) ?? []));
  const GATE = 0; // Python's names start at 1
  // A browser copies a transfer through memory of its own, and loses the context if it cannot have that.
  const MOST_TEXELS_AT_ONCE = 2 ** 21;
  const MOST_WORDS_READ_AT_ONCE = 2 ** 18; // by an awaited read that has nothing to wait for
  const MOST_WORDS_COLLECTED = 2 ** 20;
  const queries = [];
  const faults = watch(gl);
  const { failure, guarded, guardedLater, marked, status } = faults;
  let lastDrawn;
  let catchUps = 0;
  let streams = 0; // played since the last fault
  const jobs = { given: 0, done: 0 }; // draws, uploads and links, and how many a fence has shown to be over

  function shader(type, source) {
    const result = gl.createShader(type);
    gl.shaderSource(result, source);
    gl.compileShader(result);
    return result;
  }

  // One triangle that covers the viewport. It fills a fragment shader's `flat in ivec4 relayed3` with `u[3]`.
  // A shader that draws points has its own vertex stage.
  function vertexShader(fragmentSource) {
    if (/^#ifdef VERTEX_STAGE/m.test(fragmentSource)) {
      return shader(gl.VERTEX_SHADER, fragmentSource.replace("\n", "\n#define VERTEX_STAGE\n"));
    }
    const relayed = Array.from(fragmentSource.matchAll(/^flat in ivec4 relayed(\d+);/gm), (match) => match[1]);
    return shader(
      gl.VERTEX_SHADER,
      `#version 300 es
      ${relayed.length ? fragmentSource.match(/^uniform ivec4 u\[\d+\];/m)[0] : ""}
      ${relayed.map((at) => `flat out ivec4 relayed${at};`).join("\n")}
      void main() {
        ${relayed.map((at) => `relayed${at} = u[${at}];`).join("\n")}
        gl_Position = vec4((gl_VertexID & 1) * 4 - 1, (gl_VertexID & 2) * 2 - 1, 0, 1);
      }`,
    );
  }

  function create(id, width, height, pages, targets, itemsize) {
    const handle = gl.createTexture();
    const format = FORMATS[itemsize];
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, handle);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, format.internal, width, height, pages * targets);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    textures.set(id, { handle, format, width, height, pages, targets, framebuffers: [] });
  }

  function destroy(id) {
    const texture = textures.get(id);
    if (!texture) return;
    texture.framebuffers.forEach((framebuffer) => gl.deleteFramebuffer(framebuffer));
    gl.deleteTexture(texture.handle);
    textures.delete(id);
    if (texture === lastDrawn) lastDrawn = null;
  }

  function destroyProgram(id) {
    const program = programs.get(id);
    if (!program) return;
    gl.deleteShader(program.fragment);
    gl.deleteProgram(program.handle);
    programs.delete(id);
  }

  function bindPage(texture, page) {
    if (texture.framebuffers[page]) return gl.bindFramebuffer(gl.FRAMEBUFFER, texture.framebuffers[page]);
    gl.bindFramebuffer(gl.FRAMEBUFFER, (texture.framebuffers[page] = gl.createFramebuffer()));
    const attachments = Array.from({ length: texture.targets }, (_, target) => gl.COLOR_ATTACHMENT0 + target);
    attachments.forEach((attachment, target) =>
      gl.framebufferTextureLayer(gl.FRAMEBUFFER, attachment, texture.handle, 0, page * texture.targets + target),
    );
    gl.drawBuffers(attachments);
  }

  function poison(texture) {
    const ones = new Uint32Array(4).fill(texture.format.ones); // NaN, in both float widths
    for (let page = 0; page < texture.pages; page++) {
      bindPage(texture, page);
      for (let target = 0; target < texture.targets; target++) gl.clearBufferuiv(gl.COLOR, target, ones);
    }
  }

  // llvmpipe clips the triangle into two, and shades each 4×4 block on the seam twice, which in a narrow
  // picture is most of them. So there the area is cut from the foot of a larger viewport, clear of its diagonals.
  function drawTriangle(x, y, width, height) {
    if (!isLlvmpipe()) {
      gl.viewport(x, y, width, height);
      return gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
    const margin = Math.min(width, (mostViewport - width) >> 1);
    gl.viewport(x - margin, y, width + 2 * margin, Math.min(3 * height, mostViewport));
    gl.scissor(x, y, width, height);
    try {
      gl.enable(gl.SCISSOR_TEST);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    } finally {
      gl.disable(gl.SCISSOR_TEST);
    }
  }

  // Mesa's vertex stage reads as early as `catchUp` describes. It reads only a first input called `offset`.
  function beforePoints(program, first) {
    if (isLlvmpipe() && program.samplers[0] === "offset_texture" && first.drawnAt === catchUps) catchUp();
  }

  function drawPoints(count, lane, ...area) {
    gl.viewport(...area);
    try {
      gl.colorMask(...[0, 1, 2, 3].map((each) => lane < 0 || lane === each));
      gl.drawArrays(gl.POINTS, 0, count);
    } finally {
      gl.colorMask(true, true, true, true);
    }
  }

  function draw(words, at, table, cover = drawTriangle) {
    const program = programs.get(words[at++]);
    const target = textures.get(table[words[at++]]);
    if (cover !== drawTriangle) beforePoints(program, textures.get(table[words[at + 9]]));
    target.drawnAt = catchUps;
    bindPage((lastDrawn = target), words[at++]);
    const area = words.subarray(at, (at += 4));
    const submit = words[at++];
    gl.useProgram(program.handle);
    const [samplers, scalars, uniforms] = [words[at++], words[at++], words[at++]];
    for (let unit = 0; unit < samplers; unit++) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D_ARRAY, textures.get(table[words[at++]]).handle);
    }
    const values = words.subarray(at + scalars, at + scalars + uniforms);
    for (const end = at + scalars; at < end; at += 2) values[words[at]] = table[words[at + 1]];
    gl.uniform4iv(program.uniforms, values);
    cover(...area);
    jobs.given++;
    if (submit) gl.flush();
    return at + uniforms;
  }

  // A view of Python's memory dies when the heap grows, so it never outlives one synchronous use.
  function withView(proxy, type, use) {
    const buffer = proxy.getBuffer(type);
    try {
      return use(buffer.data);
    } finally {
      buffer.release();
    }
  }

  const wordsOf = (commands) => new Int32Array(withView(commands, "u8", (bytes) => bytes.slice().buffer));

  function play(commands) {
    streams++;
    perform(wordsOf(commands));
  }

  function perform(words) {
    let table;
    for (let at = 0; at < words.length; ) {
      const command = words[at++];
      if (command === DRAW) at = draw(words, at, table);
      else if (command === POINTS) at = draw(words, at + 3, table, drawPoints.bind(null, words[at], words[at + 1]));
      else if (command === TABLE) table = words.subarray(at + 1, (at += words[at] + 1));
      else if (command === CREATE) create(...words.subarray(at, (at += 6)));
      else if (command === DELETE) destroy(words[at++]);
      else if (command === POISON) poison(textures.get(words[at++]));
      else if (command === DELETE_PROGRAM) destroyProgram(words[at++]);
      else if (command === STOP_TIMER) gl.endQuery(timer.TIME_ELAPSED_EXT);
      else if (command === START_TIMER) {
        queries.push(gl.createQuery());
        gl.beginQuery(timer.TIME_ELAPSED_EXT, queries.at(-1));
      }
    }
  }

  // The first rows of a texture, counted through its pages, as pairs: a row, and how many to move at once.
  function* bandsOf(width, height, allRows) {
    for (let row = 0, rows; row < allRows; row += rows) {
      rows = Math.min(height - (row % height), allRows - row, MOST_TEXELS_AT_ONCE / width);
      yield [row, rows];
    }
  }

  function upload({ handle, format, width, height }, data) {
    jobs.given++;
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, handle);
    const put = (row, rows, source) => {
      const [y, page] = [row % height, Math.floor(row / height)];
      gl.texSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, y, page, width, rows, 1, gl.RGBA_INTEGER, format.type, source);
    };
    const rowLength = width * 4;
    const wholeRows = Math.floor(data.length / rowLength);
    for (const [row, rows] of bandsOf(width, height, wholeRows)) {
      put(row, rows, data.subarray(row * rowLength, (row + rows) * rowLength));
    }
    if (data.length > wholeRows * rowLength) {
      const last = new data.constructor(rowLength).fill(-1);
      last.set(data.subarray(wholeRows * rowLength));
      put(wholeRows, 1, last);
    }
  }

  // Mesa 22's llvmpipe reads a texture without waiting for the draws to it, if an earlier one sampled it.
  // It does wait for all of them before it reads the latest target, so one is made for the purpose.
  function catchUp() {
    catchUps++;
    if (!textures.has(GATE)) create(GATE, 1, 1, 1, 1, 4);
    poison(textures.get(GATE));
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer); // so that the page does not wait too
    try {
      gl.bufferData(gl.PIXEL_PACK_BUFFER, 16, gl.STREAM_COPY);
      gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, 0);
    } finally {
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
      gl.deleteBuffer(buffer);
    }
  }

  // Requests are pairs: a texture, and how many of its rows. Each layer's rows follow one another.
  function* readsOf(requests) {
    let start = 0;
    for (let at = 0; at < requests.length; at += 2) {
      const texture = textures.get(requests[at]);
      for (let target = 0; target < texture.targets; target++) {
        for (const [row, rows] of bandsOf(texture.width, texture.height, requests[at + 1])) {
          yield { texture, target, row, rows, start, end: (start += texture.width * rows * 4) };
        }
      }
    }
  }

  function readBand({ texture, target, row, rows }, ...place) {
    bindPage(texture, Math.floor(row / texture.height));
    gl.readBuffer(gl.COLOR_ATTACHMENT0 + target);
    gl.readPixels(0, row % texture.height, texture.width, rows, gl.RGBA_INTEGER, gl.UNSIGNED_INT, ...place);
  }

  function readInto(requests, destination) {
    if (isLlvmpipe()) catchUp();
    for (const read of readsOf(requests)) readBand(read, destination.subarray(read.start, read.end));
  }

  // The reads of an awaited transfer, in groups that each fill one buffer.
  function stagesOf(requests) {
    const stages = [];
    for (const read of readsOf(requests)) {
      if (!stages.length || read.end - stages.at(-1).start > MOST_TEXELS_AT_ONCE * 4) {
        stages.push({ buffer: gl.createBuffer(), start: read.start, reads: [] });
      }
      stages.at(-1).reads.push(read);
      stages.at(-1).end = read.end;
    }
    return stages;
  }

  // Chromium looks at its fences when commands arrive, and otherwise only every few milliseconds.
  const poll = (ready) => until(() => failure() || ready() || gl.flush());

  async function finished() {
    const [fence, given] = [gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0), jobs.given];
    await poll(() => gl.clientWaitSync(fence, 0, 0) !== gl.TIMEOUT_EXPIRED);
    gl.deleteSync(fence);
    jobs.done = Math.max(jobs.done, given);
  }

  // Each read into the page's memory waits for the driver, so many short ones are collected in a buffer first.
  // llvmpipe is slower to fill a buffer than to answer.
  function readTogether(requests, destination) {
    const reads = [...readsOf(requests)];
    if (reads.length < 3 || destination.length > MOST_WORDS_COLLECTED || isLlvmpipe()) {
      return readInto(requests, destination);
    }
    const buffer = gl.createBuffer();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
    try {
      gl.bufferData(gl.PIXEL_PACK_BUFFER, destination.byteLength, gl.STREAM_COPY);
      // The mark comes back unless the last read overwrites it.
      gl.bufferSubData(gl.PIXEL_PACK_BUFFER, destination.byteLength - 16, destination.subarray(-4));
      reads.forEach((read) => readBand(read, read.start * 4));
      gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, destination);
    } finally {
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
      gl.deleteBuffer(buffer);
    }
  }

  // A destination ends in four spare words.
  function readNow(requests, destination) {
    const read = (words) => readTogether(JSON.parse(requests), words);
    withView(destination, "u32", (data) => marked(data.subarray(0, -4), read));
    return status();
  }

  function startLinking(requests) {
    jobs.given++;
    for (const [id, source, samplers] of JSON.parse(requests)) {
      if (programs.has(id)) continue;
      const [handle, fragment] = [gl.createProgram(), shader(gl.FRAGMENT_SHADER, source)];
      const vertex = vertexShader(source);
      gl.attachShader(handle, vertex);
      gl.deleteShader(vertex); // it lasts as long as its program
      gl.attachShader(handle, fragment);
      gl.linkProgram(handle);
      programs.set(id, { handle, fragment, samplers });
    }
  }

  function finishLinking(id) {
    const program = programs.get(id);
    if (!gl.getProgramParameter(program.handle, gl.LINK_STATUS)) {
      return gl.getShaderInfoLog(program.fragment) || gl.getProgramInfoLog(program.handle) || "no log";
    }
    gl.useProgram(program.handle);
    program.samplers.forEach((name, unit) => gl.uniform1i(gl.getUniformLocation(program.handle, name), unit));
    program.uniforms = gl.getUniformLocation(program.handle, "u");
    return "";
  }

  const parts = {
    ...{ gl, faults, jobs, textures, programs, play, create, destroy, destroyProgram },
    ...{ upload, bindPage, readInto, startLinking, finishLinking, openContext },
  };

  return {
    gl,
    ...pictureEntries(parts, pictureFiles),
    check: (targets) => selfCheck(parts, targets, (found) => (findings = found)),
    findings: () => JSON.stringify(findings),
    failure,
    streams: () => streams,
    close: () => gl.getExtension("WEBGL_lose_context")?.loseContext(),
    // Commands may have been cut short, so whatever Python does not name is deleted.
    recover(listing) {
      const [keptTextures, keptPrograms] = JSON.parse(listing).map((ids) => new Set(ids));
      for (const id of textures.keys()) if (!keptTextures.has(id)) destroy(id);
      for (const id of programs.keys()) if (!keptPrograms.has(id)) destroyProgram(id);
      for (const { framebuffers } of textures.values()) {
        framebuffers.splice(0).forEach((framebuffer) => gl.deleteFramebuffer(framebuffer));
      }
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
      queries.splice(0).forEach((query) => gl.deleteQuery(query));
      streams = 0;
      return faults.clear();
    },
    // A driver short of memory says OUT_OF_MEMORY. Chromium says INVALID_OPERATION past a size of its own.
    allocate: guarded((creations) => {
      if (status()) return;
      const known = textures.size;
      perform(wordsOf(creations));
      if (!faults.takeErrors()) return;
      [...textures.keys()].slice(known).forEach(destroy);
      return failure() || "refused";
    }),
    describe() {
      const viewport = gl.getParameter(gl.MAX_VIEWPORT_DIMS) ?? [];
      return JSON.stringify({
        renderer,
        timer_queries: Boolean(timer),
        limits: {
          texture_side: Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE), ...viewport),
          layers: gl.getParameter(gl.MAX_ARRAY_TEXTURE_LAYERS),
          targets: Math.min(gl.getParameter(gl.MAX_DRAW_BUFFERS), gl.getParameter(gl.MAX_COLOR_ATTACHMENTS)),
          samplers: gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS),
          uniform_vectors: gl.getParameter(gl.MAX_FRAGMENT_UNIFORM_VECTORS),
        },
      });
    },
    flush: guarded((commands) => {
      play(commands);
      gl.flush();
    }),
    // gl.finish() does not wait in every browser, but reading a texel of the last draw does.
    wait: guarded((commands) => {
      play(commands);
      if (!lastDrawn) return;
      bindPage(lastDrawn, lastDrawn.pages - 1);
      marked(new Uint32Array(4), (texel) => gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, texel));
    }),
    timings: guardedLater(async () => {
      const asked = queries.splice(0);
      const ready = (query) => gl.getQueryParameter(query, gl.QUERY_RESULT_AVAILABLE);
      await poll(() => asked.every(ready));
      const spoilt = failure() || gl.getParameter(timer.GPU_DISJOINT_EXT);
      const nanoseconds = asked.map((query) => (spoilt ? "nan" : gl.getQueryParameter(query, gl.QUERY_RESULT)));
      asked.forEach((query) => gl.deleteQuery(query));
      return JSON.stringify(nanoseconds);
    }),
    upload: guarded((commands, id, source) => {
      play(commands);
      const texture = textures.get(id);
      withView(source, texture.format.view, (data) => upload(texture, data));
    }),
    read: guarded((commands, requests, destination) => {
      play(commands);
      return readNow(requests, destination);
    }),
    readLater: guardedLater(async (commands, requests, destination) => {
      guarded(play)(commands);
      // A fence would add nothing but its own delay, which in Firefox is 4 ms or more.
      if (jobs.done === jobs.given && destination.length <= MOST_WORDS_READ_AT_ONCE) {
        guarded(readNow)(requests, destination);
        await nextTask(); // in a WebKit worker Python resumes by timer, and a chain of timers is slowed
        return failure();
      }
      const [stages, mark] = [[], faults.newMark()];
      const withEachBuffer = guarded((use) => {
        try {
          for (const stage of stages) {
            gl.bindBuffer(gl.PIXEL_PACK_BUFFER, stage.buffer);
            use(stage);
          }
        } finally {
          gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
        }
      });
      guarded(() => {
        if (isLlvmpipe()) catchUp();
        stages.push(...stagesOf(JSON.parse(requests)));
      })();
      withEachBuffer(({ start, end, reads }) => {
        gl.bufferData(gl.PIXEL_PACK_BUFFER, (end - start) * 4 + mark.byteLength, gl.STREAM_READ);
        gl.bufferSubData(gl.PIXEL_PACK_BUFFER, (end - start) * 4, mark);
        reads.forEach((read) => readBand(read, (read.start - start) * 4));
      });
      await finished();
      withEachBuffer(({ start, end }) =>
        withView(destination, "u32", (data) => {
          const words = data.subarray(start, end + mark.length); // the next stage overwrites the mark
          gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, words);
          if (!faults.bears(words, mark)) faults.readFailed();
        }),
      );
      stages.forEach(({ buffer }) => gl.deleteBuffer(buffer));
      return status();
    }),
    finish: guardedLater(async (commands) => {
      guarded(play)(commands);
      await finished();
      return status();
    }),
    link: guarded((requests, ids) => {
      startLinking(requests);
      for (const id of JSON.parse(ids)) {
        const log = finishLinking(id);
        if (log) return faults.responds() ? `shader ${id} ${log}` : "lost";
      }
    }),
    startLinking: guardedLater(async (requests, listing) => {
      guarded(startLinking)(requests);
      const ids = JSON.parse(listing);
      // A program is deleted meanwhile if its caller was cancelled.
      const busy = (id) =>
        programs.has(id) && !gl.getProgramParameter(programs.get(id).handle, parallel.COMPLETION_STATUS_KHR);
      await (parallel ? poll(() => !ids.some(busy)) : finished());
      return failure();
    }),
  };
}
