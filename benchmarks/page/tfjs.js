// TensorFlow.js on WebGL, with its fused ops. Feature maps and weights arrive in the layouts that those take.
import { byName, loadScript, requireOps } from "./common.js";
import { fft2 } from "./tfjs_fourier.js";

const fused = (activation) => activation ?? "linear";

const OPS = {
  add: (a, b) => tf.add(a, b),
  conv2d(x, filter, bias, { stride, padding, groups, activation }) {
    const options = { x, filter, bias, strides: stride, pad: padding, activation: fused(activation) };
    return groups === 1 ? tf.fused.conv2d(options) : tf.fused.depthwiseConv2d(options);
  },
  conv3d(x, filter, bias, { stride, padding, activation }) {
    const y = tf.conv3d(x, filter, stride, padding ? "same" : "valid").add(bias);
    return activation ? tf[activation](y) : y;
  },
  cross_entropy: (logits, labels) => tf.losses.softmaxCrossEntropy(tf.oneHot(labels, logits.shape[1]), logits),
  fft2,
  global_mean: (x) => x.mean([1, 2]),
  layer_norm(x, gain, shift, { eps }) {
    const { mean, variance } = tf.moments(x, -1, true);
    return tf.batchNorm(x, mean, variance, shift.expandDims(), gain.expandDims(), eps);
  },
  linear: (x, w, bias, { activation }) =>
    tf.fused.matMul({ a: x.reshape([x.shape[0], -1]), b: w, bias, activation: fused(activation) }),
  matmul: (a, b) => tf.matMul(a, b),
  max_pool2d: (x, { size, stride, padding }) => tf.maxPool(x, size, stride, padding || "valid"),
  max_pool3d: (x, { size, stride, padding }) => tf.maxPool3d(x, size, stride, padding || "valid"),
  multiply: (a, b) => tf.mul(a, b),
  relu: (x) => tf.relu(x),
  reshape: (x, { shape }) => x.reshape(shape),
  softmax: (x) => tf.softmax(x),
  sum: (x) => tf.sum(x),
  tanh: (x) => tf.tanh(x),
  topk: (x, { k }) => Object.values(tf.topk(x, k)),
  transpose: (x, { axes }) => tf.transpose(x, axes),
};

const upload = ({ data, shape, dtype }) => tf.tensor(data, shape, dtype);

function prepare({ steps, mode, inputs, weights }) {
  requireOps(steps, OPS);
  const resident = byName(weights, (array) => (mode === "train" ? tf.variable(upload(array)) : upload(array)));
  const forward = (arrays) => {
    const values = { ...resident, ...arrays };
    for (const [result, op, names, options] of steps) {
      values[result] = OPS[op](...names.map((name) => values[name]), options);
    }
    return values[steps.at(-1)[0]];
  };
  const adam = mode === "train" && tf.train.adam(1e-3, 0.9, 0.999, 1e-8);
  const run = {
    forward,
    gradient: (arrays) => tf.grad((x0) => forward({ ...arrays, x0 }))(arrays.x0),
    train: (arrays) => adam.minimize(() => forward(arrays), true),
  }[mode];
  return () => {
    // The numbers stay out of tidy's result, every element of which it would search for tensors.
    let outputs;
    tf.tidy(() => {
      // dataSync, because data() polls a timer and so is slower.
      outputs = [run(byName(inputs, upload))].flat().map((output) => output.dataSync());
    });
    return outputs;
  };
}

export async function open(flags) {
  await loadScript("tfjs/dist/tf.min.js");
  tf.enableProdMode();
  for (const [name, value] of Object.entries({ SOFTWARE_WEBGL_ENABLED: true, ...flags })) tf.env().set(name, value);
  await tf.setBackend("webgl");
  if (tf.getBackend() !== "webgl" || !tf.env().getBool("WEBGL_RENDER_FLOAT32_ENABLED")) {
    throw new Error(`TensorFlow.js is not on float32 WebGL: its backend is ${tf.getBackend()}`);
  }
  return { prepare };
}
