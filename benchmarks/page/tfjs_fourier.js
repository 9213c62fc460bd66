// fft2 of a real square array, whose side is itself a square. TensorFlow.js has only a 1-D transform, which
// on WebGL sums n terms for each of n results, with a sine and a cosine for each. It is far faster with two
// stages of small matrix products on each axis, whose matrices stay on the device.
const matrices = new Map();

function roots(shape, turns) {
  const angles = Array.from({ length: tf.util.sizeFromShape(shape) }, (_, at) => -2 * Math.PI * turns(at));
  return [Math.cos, Math.sin].map((part) => tf.keep(tf.tensor(angles.map(part), shape)));
}

function stages(side) {
  if (!matrices.has(side)) {
    const digit = (at, place) => Math.floor(at / side ** place) % side;
    matrices.set(side, [
      roots([side, side], (at) => (digit(at, 1) * digit(at, 0)) / side),
      roots([side, side, side], (at) => ((digit(at, 2) + side * digit(at, 1)) * digit(at, 0)) / side ** 2),
    ]);
  }
  return matrices.get(side);
}

function product([cos, sin], [real, imaginary]) {
  if (!imaginary) return [cos.matMul(real), sin.matMul(real)];
  return [cos.matMul(real).sub(sin.matMul(imaginary)), cos.matMul(imaginary).add(sin.matMul(real))];
}

// The transform of each column, which it gives as a row.
function columnsToRows(parts, side) {
  const [first, second] = stages(side);
  const halfway = product(first, parts.map((x) => x.reshape([side, -1])));
  const done = product(second, halfway.map((x) => x.reshape([side, side, -1])));
  return done.map((x) => x.transpose([2, 1, 0]).reshape([-1, side * side]));
}

export function fft2(x) {
  const side = Math.sqrt(x.shape[0]);
  return columnsToRows(columnsToRows([x], side), side);
}
