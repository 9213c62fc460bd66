// Finds out what has gone wrong on a context. A fault is "lost", "memory", or the text of another error.
// It stands, and no entry point acts, until Python has heard of it and called `clear`.
(gl) => {
  let fault = "";
  const failure = () => (gl.isContextLost() ? "lost" : fault);

  // Each kind of error has a flag of its own. The others follow from running out of memory.
  function takeErrors() {
    let found = "";
    for (let error; (error = gl.getError()) && !gl.isContextLost(); ) {
      found = error === gl.OUT_OF_MEMORY ? "memory" : found || `WebGL error 0x${error.toString(16)}`;
    }
    return found;
  }

  // Asking for errors stalls, so it is done only where the caller waits anyway.
  function status() {
    const found = takeErrors();
    fault ||= found;
    return failure();
  }

  // After a real GPU reset, until the event loop has had a turn, the context claims to be well and
  // calls do nothing. So a read must be seen to overwrite a mark, or to bring one back.
  const newMark = () => crypto.getRandomValues(new Uint32Array(4));
  const bears = (words, mark) => mark.every((word, at) => word === words[words.length - 4 + at]);

  function readFailed() {
    status();
    fault ||= "a read gave nothing";
  }

  function marked(words, read) {
    const mark = newMark();
    words.set(mark, words.length - 4);
    read(words);
    if (bears(words, mark)) readFailed();
  }

  function responds() {
    const [buffer, mark, echo] = [gl.createBuffer(), newMark(), new Uint32Array(4)];
    gl.bindBuffer(gl.COPY_READ_BUFFER, buffer);
    gl.bufferData(gl.COPY_READ_BUFFER, mark, gl.STREAM_COPY);
    gl.getBufferSubData(gl.COPY_READ_BUFFER, 0, echo);
    gl.deleteBuffer(buffer);
    return bears(echo, mark);
  }

  // On a lost context calls may throw, or fail as if for another cause.
  function caught(error) {
    fault ||= String(error);
    return failure();
  }

  const guarded =
    (action) =>
    (...parameters) => {
      try {
        return failure() || action(...parameters) || failure();
      } catch (error) {
        return caught(error);
      }
    };

  const guardedLater =
    (action) =>
    (...parameters) =>
      action(...parameters).catch(caught);

  function clear() {
    if (!responds()) return "lost";
    takeErrors();
    fault = "";
    return failure();
  }

  return { failure, takeErrors, status, newMark, bears, readFailed, marked, responds, guarded, guardedLater, clear };
}
