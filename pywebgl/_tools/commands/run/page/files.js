// Make the host's files the page's own, at the same paths. Only /lib, /dev and /proc stay Pyodide's.
import { callHost } from "./link.js";

const MOST_BYTES_PER_CALL = 1 << 24;
const [O_ACCMODE, O_APPEND, SEEK_CUR, SEEK_END] = [3, 1024, 1, 2];

export function useHostFiles(pyodide) {
  const { FS, PATH, ERRNO_CODES, _module: emscripten } = pyodide;
  const pathOf = (node, name) => (name === undefined ? FS.getPath(node) : PATH.join2(FS.getPath(node), name));
  const listed = new WeakMap(); // for a folder: the kind of each entry in its last listing

  function ask([method, ...values], data) {
    try {
      return callHost([`files.${method}`, ...values], data);
    } catch (error) {
      throw new FS.ErrnoError(ERRNO_CODES[error.code] ?? ERRNO_CODES.EIO);
    }
  }

  // The host enforces permissions, so a node knows only its kind.
  const makeNode = (parent, name, mode) =>
    Object.assign(FS.createNode(parent, name, mode | 0o777), { node_ops: nodeOps, stream_ops: streamOps });

  function status(node, target) {
    const found = ask(["status", target]);
    for (const time of ["atime", "mtime", "ctime"]) found[time] = new Date(found[time]);
    return { ...found, dev: 1, ino: node.id, uid: 0, gid: 0, rdev: 0, blocks: Math.ceil(found.size / 512) };
  }

  function change(node, target, { mode, atime, mtime, size }) {
    // Emscripten gives a new file its mode in a second step, and knows no umask.
    if (mode !== undefined) ask([node.isNew ? "set_first_mode" : "set_mode", pathOf(node), mode]);
    node.isNew = false;
    if (typeof (atime ?? mtime) === "number") ask(["set_times", pathOf(node), atime ?? null, mtime ?? null]);
    if (size !== undefined) ask(["set_size", target, size]);
  }

  function forget(parent, name) {
    listed.get(parent)?.delete(name);
  }

  const nodeOps = {
    getattr: (node) => status(node, pathOf(node)),
    setattr: (node, attributes) => change(node, pathOf(node), attributes),
    lookup: (parent, name) =>
      makeNode(parent, name, listed.get(parent)?.get(name) ?? ask(["status", pathOf(parent, name)]).mode),
    mknod(parent, name, mode) {
      if (!FS.isDir(mode) && !FS.isFile(mode)) throw new FS.ErrnoError(ERRNO_CODES.EPERM);
      ask(["create", pathOf(parent, name), mode]);
      return Object.assign(makeNode(parent, name, mode), { isNew: FS.isFile(mode) });
    },
    rename(node, parent, name) {
      const replaced = FS.analyzePath(pathOf(parent, name), true).object;
      ask(["rename", pathOf(node), pathOf(parent, name)]);
      if (replaced) FS.destroyNode(replaced);
      forget(node.parent, node.name);
      node.name = name;
    },
    unlink: (parent, name) => (ask(["unlink", pathOf(parent, name)]), forget(parent, name)),
    rmdir: (parent, name) => (ask(["rmdir", pathOf(parent, name)]), forget(parent, name)),
    readdir(node) {
      listed.set(node, new Map(ask(["entries", pathOf(node)])));
      return [".", "..", ...listed.get(node).keys()];
    },
    symlink: (parent, name, target) => ask(["symlink", target, pathOf(parent, name)]),
    readlink: (node) => ask(["readlink", pathOf(node)]),
  };

  const target = (stream) => stream.shared.number ?? pathOf(stream.node);
  const streamOps = {
    getattr: (stream) => status(stream.node, target(stream)),
    setattr: (stream, attributes) => change(stream.node, target(stream), attributes),
    open({ node, flags, shared }) {
      shared.users = 1;
      if (FS.isDir(node.mode)) return;
      shared.number = ask(["open", pathOf(node), flags & O_ACCMODE, Boolean(flags & O_APPEND)]);
    },
    dup: ({ shared }) => shared.users++,
    close({ shared }) {
      if (--shared.users === 0 && shared.number !== undefined) ask(["release", shared.number]);
    },
    read(stream, heap, offset, length, position) {
      for (let done = 0; ; ) {
        const wanted = Math.min(length - done, MOST_BYTES_PER_CALL);
        const bytes = ask(["read", stream.shared.number, position + done, wanted]);
        heap.set(bytes, offset + done);
        done += bytes.length;
        if (done === length || bytes.length < wanted) return done;
      }
    },
    write(stream, heap, offset, length, position) {
      for (let done = 0; done < length; ) {
        const bytes = heap.subarray(offset + done, offset + Math.min(length, done + MOST_BYTES_PER_CALL));
        done += ask(["write", stream.shared.number, position + done], bytes);
      }
      return length;
    },
    llseek(stream, offset, whence) {
      const size = () => ask(["status", target(stream)]).size;
      const position = offset + (whence === SEEK_CUR ? stream.position : whence === SEEK_END ? size() : 0);
      if (position < 0) throw new FS.ErrnoError(ERRNO_CODES.EINVAL);
      return position;
    },
    mmap(stream, length, position) {
      const ptr = emscripten.mmapAlloc(length) >>> 0;
      if (!ptr) throw new FS.ErrnoError(ERRNO_CODES.ENOMEM);
      streamOps.read(stream, emscripten.HEAP8, ptr, length, position);
      return { ptr, allocated: true };
    },
    msync: (stream, bytes, position, length) => (streamOps.write(stream, bytes, 0, length, position), 0),
  };

  // Emscripten looks in its table of known nodes before it asks a folder, so those left there win.
  FS.chdir("/");
  for (const path of ["/tmp", "/home", "/dev/shm/tmp"]) FS.destroyNode(FS.lookupPath(path).node);
  for (const path of ["/dev/shm", "/"]) {
    Object.assign(FS.lookupPath(path).node, { node_ops: nodeOps, stream_ops: streamOps });
  }
}
