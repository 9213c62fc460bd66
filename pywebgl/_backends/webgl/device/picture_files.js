// What browsers do differently with a picture's file, taken out of their hands. Some ignore an orientation, or round
// translucent colours as they apply it. WebKit applies a colour profile even when told not to, and it and Firefox
// make up the rest of a file that was cut short.
(() => {
  const ascii = (bytes, at, length) => String.fromCharCode(...bytes.subarray(at, at + length));
  const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

  function formatOf(bytes) {
    if (ascii(bytes, 0, 4) === "RIFF" && ascii(bytes, 8, 4) === "WEBP") return "webp";
    if (ascii(bytes, 4, 8) === "ftypavif") return "avif";
    return { "\x89PN": "png", "\xff\xd8\xff": "jpeg", GIF: "gif" }[ascii(bytes, 0, 3)];
  }

  // Sets the orientation in an EXIF block to "upright", and gives what it was.
  function clearOrientation(exif) {
    if (ascii(exif, 0, 4) === "Exif") exif = exif.subarray(6);
    if (exif.length < 8) return 1;
    const [view, little] = [viewOf(exif), exif[0] === 0x49];
    const table = view.getUint32(4, little);
    const count = table + 2 <= exif.length ? view.getUint16(table, little) : 0;
    for (let at = table + 2; at + 12 <= Math.min(exif.length, table + 2 + 12 * count); at += 12) {
      if (view.getUint16(at, little) !== 0x112) continue;
      const orientation = view.getUint16(at + 8, little);
      view.setUint16(at + 8, 1, little);
      return orientation >= 1 && orientation <= 8 ? orientation : 1;
    }
    return 1;
  }

  function png(bytes) {
    const found = { pieces: [bytes.subarray(0, 8)], cutShort: true };
    for (let at = 8, end; found.cutShort && at + 8 <= bytes.length; at = end) {
      end = at + 12 + viewOf(bytes).getUint32(at);
      const [type, data] = [ascii(bytes, at + 4, 4), bytes.subarray(at + 8, end - 4)];
      if (type === "IHDR" && data.length >= 8) found.size = [0, 4].map((place) => viewOf(data).getUint32(place));
      if (type === "eXIf") found.orientation = clearOrientation(data);
      else if (!["gAMA", "cHRM", "iCCP", "sRGB", "cICP"].includes(type)) found.pieces.push(bytes.subarray(at, end));
      found.cutShort = type !== "IEND";
    }
    return found;
  }

  function webp(bytes) {
    const HAS_PROFILE = 0x20;
    const view = viewOf(bytes);
    const found = { cutShort: 8 + view.getUint32(4, true) > bytes.length };
    for (let at = 12, length; at + 8 <= bytes.length; at += 8 + length + (length % 2)) {
      length = view.getUint32(at + 4, true);
      const [type, data] = [ascii(bytes, at, 4), bytes.subarray(at + 8, at + 8 + length)];
      if (type === "EXIF") found.orientation ??= clearOrientation(data);
      if (type !== "VP8X") continue;
      data[0] &= ~HAS_PROFILE;
      found.size = [4, 7].map((place) => 1 + data[place] + (data[place + 1] << 8) + (data[place + 2] << 16));
    }
    return found;
  }

  // Every browser applies a JPEG's orientation.
  function jpeg(bytes) {
    const [PROFILE, SCAN, END] = [0xe2, 0xda, 0xd9];
    let at = 2;
    while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== SCAN) {
      if (bytes[at + 1] === PROFILE && ascii(bytes, at + 4, 11) === "ICC_PROFILE") bytes[at + 4] = 0;
      at += bytes[at + 1] === 0xff ? 1 : 2 + viewOf(bytes).getUint16(at + 2);
    }
    while ((at = bytes.indexOf(0xff, at) + 1) && bytes[at] !== END);
    return { cutShort: !at };
  }

  // Only the first frame is read.
  function gif(bytes) {
    const [EXTENSION, FRAME] = [0x21, 0x2c];
    const palette = (flags) => (flags & 0x80 ? 6 << (flags & 7) : 0);
    const pastBlocks = (at) => {
      while (bytes[at]) at += 1 + bytes[at];
      return at + 1;
    };
    let at = 13 + palette(bytes[10]);
    while (bytes[at] === EXTENSION) at = pastBlocks(at + 2);
    if (bytes[at] === FRAME) at = pastBlocks(at + 11 + palette(bytes[at + 9]));
    return { cutShort: at > bytes.length };
  }

  // The contents of the first box of this type among those that fill `bytes`.
  function box(bytes, type) {
    for (let at = 0, length = 8; bytes && length >= 8 && at + 8 <= bytes.length; at += length) {
      length = viewOf(bytes).getUint32(at);
      if (ascii(bytes, at + 4, 4) === type) return bytes.subarray(at + 8, at + length);
    }
  }

  // Its orientation is quarter turns and then a mirror, and they stay in the file: a decoder may insist on them.
  function avif(bytes) {
    const AS_EXIF = [[1, 4, 2], [8, 5, 7], [3, 2, 4], [6, 7, 5]];
    const properties = box(box(box(bytes, "meta")?.subarray(4), "iprp"), "ipco");
    const [turns, mirror, size] = ["irot", "imir", "ispe"].map((type) => box(properties, type));
    return {
      orientation: AS_EXIF[turns?.[0] & 3][mirror ? 1 + (mirror[0] & 1) : 0],
      size: size?.length >= 12 ? [4, 8].map((place) => viewOf(size).getUint32(place)) : undefined,
    };
  }

  // Changes `bytes`. Gives the pieces of the file to decode, and its EXIF orientation and stored size if it says.
  function examine(bytes) {
    const format = formatOf(bytes);
    return { format, orientation: 1, pieces: [bytes], ...{ png, webp, jpeg, gif, avif }[format]?.(bytes) };
  }

  // A picture two pixels wide and one high, with a quarter turn.
  const TURNED_AVIF =
    "AAAAIGZ0eXBhdmlmAAAAAGF2aWZtaWYxbWlhZk1BMUIAAAD1bWV0YQAAAAAAAAAhaGRscgAAAAAAAAAAcGljdAAAAAAAAAAAAAAAAAAAAAAO" +
    "cGl0bQAAAAAAAQAAAB5pbG9jAAAAAEQAAAEAAQAAAAEAAAEdAAAAIAAAAChpaW5mAAAAAAABAAAAGmluZmUCAAAAAAEAAGF2MDFDb2xvcgAA" +
    "AAB0aXBycAAAAFRpcGNvAAAAFGlzcGUAAAAAAAAAAgAAAAEAAAAQcGl4aQAAAAADCAgIAAAADGF2MUOBAAwAAAAAE2NvbHJuY2x4AAEADQAG" +
    "gAAAAAlpcm90AwAAABhpcG1hAAAAAAAAAAEAAQUBAoMEhQAAAChtZGF0EgAKCBgAJogIaDQgMhIf94eFFd///+LAAACQNY48ftw=";
  async function turnsAvif() {
    const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(TURNED_AVIF), (c) => c.charCodeAt())]));
    return bitmap.width < bitmap.height;
  }

  // A bitmap of the colours that a file stores, and the orientation that is still to be applied to it.
  async function decode(bytes) {
    const { format, orientation, pieces, cutShort } = examine(bytes);
    if (cutShort) throw new Error("it is cut short");
    const asStored = { premultiplyAlpha: "none", colorSpaceConversion: "none" };
    const bitmap = await createImageBitmap(new Blob(pieces), asStored);
    return [bitmap, format === "avif" && orientation > 1 && (await turnsAvif()) ? 1 : orientation];
  }

  // An <img> does not tell what was left unapplied, so its file is read again, mostly from memory or the cache.
  // Nothing can be decoded without waiting, so where the shape does not show it, this goes by who decodes.
  function ignoredByImage(image) {
    const isWebKit = navigator.vendor.startsWith("Apple");
    const ownDecoders = /Linux|BSD|Win/.test(navigator.platform); // WebKit's, in place of Apple's
    const ignoring = !isWebKit ? ["webp"] : ownDecoders ? ["webp", "png", "avif"] : [];
    const url = image.currentSrc;
    const named = url.match(/^(?:data:image\/(\w+)|https?:[^?#]*\.(\w+)(?:[?#]|$))/i)?.slice(1) ?? [];
    const said = [...named, performance.getEntriesByName(url).at(-1)?.contentType?.replace("image/", "")];
    if (url.startsWith("blob:")) said.push(formatOf(readNow(url, "bytes=0-11")));
    if (!said.some((format) => ["webp", ...ignoring].includes(format?.toLowerCase()))) return 1;
    const { format, orientation, size: [width, height] = [] } = examine(readNow(url));
    const applied =
      orientation > 4 && width !== height
        ? width > height !== image.naturalWidth > image.naturalHeight
        : !ignoring.includes(format);
    return applied ? 1 : orientation;
  }

  // Nothing, if the address cannot be read any more. A blocking request on the main thread gives only text.
  function readNow(url, range) {
    const request = new XMLHttpRequest();
    try {
      request.open("GET", url, false);
      request.overrideMimeType("text/plain; charset=x-user-defined");
      if (range) request.setRequestHeader("Range", range);
      request.send();
    } catch {
      return new Uint8Array();
    }
    const text = request.responseText;
    return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  }

  return { decode, ignoredByImage };
})()
