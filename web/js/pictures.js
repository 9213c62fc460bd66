// A picture file as it is seen: upright, on white, and no larger than the classifier has use for.
import { element } from "./dom.js";

const SHORT_SIDE = 512;
const MOST_OBLONG = 8; // of a longer strip the middle is taken, as the classifier does anyway

// What each EXIF orientation asks for, as the first four numbers of a canvas's transform.
const TURNS = [[1, 0, 0, 1], [-1, 0, 0, 1], [-1, 0, 0, -1], [1, 0, 0, -1], [0, 1, 1, 0], [0, 1, -1, 0], [0, -1, -1, 0], [0, -1, 1, 0]];

// Gives an ImageBitmap, or rejects if the browser cannot decode the file.
export async function readPicture(file) {
  const { plain, turn } = await withoutWebPTurn(file);
  const picture = await createImageBitmap(plain).then(shrunk, () => drawnSVG(file));
  const { width, height } = picture;
  const canvas = turn[0] ? new OffscreenCanvas(width, height) : new OffscreenCanvas(height, width);
  const context = canvas.getContext("2d", { willReadFrequently: true }); // not on the GPU, which Python may keep busy
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(...turn, canvas.width / 2, canvas.height / 2);
  context.drawImage(picture, -width / 2, -height / 2, width, height);
  return canvas.transferToImageBitmap();
}

async function shrunk(bitmap) {
  const short = Math.min(bitmap.width, bitmap.height);
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.min(side, MOST_OBLONG * short));
  const [resizeWidth, resizeHeight] = [width, height].map((side) => Math.round(side * Math.min(1, SHORT_SIDE / short)));
  const middle = [(bitmap.width - width) >> 1, (bitmap.height - height) >> 1, width, height];
  return createImageBitmap(bitmap, ...middle, { resizeWidth, resizeHeight, resizeQuality: "high" }).finally(() => bitmap.close());
}

// Only an <img> draws an SVG, and it runs none of its scripts. From a blob: address, some would taint the canvas.
async function drawnSVG(file) {
  if (!/<(\w+:)?svg\b/.test(await file.slice(0, 1 << 16).text())) throw new Error("not a picture");
  const reader = new FileReader();
  reader.readAsDataURL(file.slice(0, file.size, "image/svg+xml"));
  await new Promise((resolve) => (reader.onloadend = resolve));
  const image = element("img", { src: reader.result });
  await image.decode();
  const shape = Math.min(MOST_OBLONG, Math.max(1 / MOST_OBLONG, image.naturalWidth / image.naturalHeight || 1));
  return Object.assign(image, { width: Math.round(SHORT_SIDE * Math.max(1, shape)), height: Math.round(SHORT_SIDE / Math.min(1, shape)) });
}

// Only Safari turns a WebP photo upright. This hides its EXIF block from every browser, and gives the turn.
async function withoutWebPTurn(file) {
  const view = async (at, length) => new DataView(await file.slice(at, at + length).arrayBuffer());
  const tag = (at) => file.slice(at, at + 4).text();
  const mayHaveExif = (await tag(8)) === "WEBP" && (await tag(12)) === "VP8X";
  for (let at = 12, length; mayHaveExif && at + 8 <= file.size; at += 8 + length + (length % 2)) {
    length = (await view(at + 4, 4)).getUint32(0, true);
    if ((await tag(at)) !== "EXIF") continue;
    const start = at + ((await tag(at + 8)) === "Exif" ? 14 : 8);
    const turn = TURNS[orientationIn(await view(start, length)) - 1] ?? TURNS[0];
    return { plain: new Blob([file.slice(0, at), "JUNK", file.slice(at + 4)]), turn };
  }
  return { plain: file, turn: TURNS[0] };
}

function orientationIn(exif) {
  try {
    const little = exif.getUint8(0) === 0x49;
    const table = exif.getUint32(4, little);
    for (let at = table + 2; at < table + 2 + 12 * exif.getUint16(table, little); at += 12) {
      if (exif.getUint16(at, little) === 0x112) return exif.getUint16(at + 8, little);
    }
  } catch {
    // A block that is cut short does not spoil the picture.
  }
  return 1;
}
