// jax-js on WebGL, under jit. Each use of an array consumes a reference, hence `.ref`.
import { defaultDevice, grad, init, jit, lax, nn, numpy as np, tree, valueAndGrad } from "./jax-js/dist/index.js";
import { byName, requireOps } from "./common.js";

const activate = (x, activation) => (activation ? nn[activation](x) : x);
const perAxis = (x, value) => Array(x.ndim - 2).fill(value);

function conv(x, w, bias, { stride, padding, groups, activation }) {
  const [strides, pads, ones] = [stride, [padding, padding], 1].map((value) => perAxis(x, value));
  const y = lax.convGeneralDilated(x, w, strides, pads, { featureGroupCount: groups });
  return activate(y.add(bias.reshape([-1, ...ones])), activation);
}

function maxPool(x, { size, stride, padding }) {
  const [sizes, strides, pads] = [size, stride, [padding, padding]].map((value) => perAxis(x, value));
  // It pads only with zeros, which is right after a ReLU.
  return lax.reduceWindow(padding ? np.pad(x, [[0, 0], [0, 0], ...pads]) : x, np.max, sizes, strides);
}

const OPS = {
  add: (a, b) => a.add(b),
  conv2d: conv,
  conv3d: conv,
  cross_entropy(logits, labels) {
    const [batch, classes] = logits.shape;
    return nn.logSoftmax(logits).mul(nn.oneHot(labels, classes)).sum().mul(-1 / batch);
  },
  global_mean: (x) => x.mean([2, 3]),
  layer_norm: (x, gain, shift, { eps }) => nn.standardize(x, -1, { epsilon: eps }).mul(gain).add(shift),
  linear(x, w, bias, { activation }) {
    const y = np.matmul(x.reshape([x.shape[0], -1]), w.reshape([w.shape[0], -1]).transpose());
    return activate(y.add(bias), activation);
  },
  matmul: (a, b) => np.matmul(a, b),
  max_pool2d: maxPool,
  max_pool3d: maxPool,
  multiply: (a, b) => a.mul(b),
  relu: (x) => nn.relu(x),
  reshape: (x, { shape }) => x.reshape(shape),
  softmax: (x) => nn.softmax(x),
  sum: (x) => x.sum(-1).sum(), // a single reduction would be one loop, longer than Mesa allows
  tanh: (x) => np.tanh(x),
  transpose: (x, { axes }) => x.transpose(axes),
};

const upload = ({ data, shape, dtype }) => np.array(data, { shape, dtype });

function trainer(forward, weights) {
  const step = jit(([old, means, squares], inputs, corrections) => {
    const [loss, grads] = valueAndGrad(forward)(tree.ref(old), inputs);
    const mean = tree.map((m, g) => m.mul(0.9).add(g.ref.mul(0.1)), means, grads);
    const square = tree.map((v, g) => v.mul(0.999).add(np.square(g).mul(0.001)), squares, grads);
    const update = (w, m, v) =>
      w.sub(m.ref.div(corrections[0].ref).mul(1e-3).div(np.sqrt(v.ref.div(corrections[1].ref)).add(1e-8)));
    return [loss, [tree.map(update, old, mean, square), mean, square]];
  });
  const zeros = () => tree.map((w) => np.zeros(w.shape), weights);
  let state = [weights, zeros(), zeros()];
  let count = 0;
  return (inputs) => {
    count += 1;
    const [loss, next] = step(state, inputs, [0.9, 0.999].map((beta) => np.array(1 - beta ** count)));
    state = next;
    return loss;
  };
}

function prepare({ steps, mode, inputs, weights }) {
  requireOps(steps, OPS);
  const resident = byName(weights, upload);
  const forward = (parameters, arrays) => {
    const values = { ...parameters, ...arrays };
    for (const [result, op, names, options] of steps) {
      values[result] = OPS[op](...names.map((name) => values[name].ref), options);
    }
    const output = values[steps.at(-1)[0]].ref;
    tree.dispose(values);
    return output;
  };
  const gradient = (parameters, arrays) => grad((x0) => forward(parameters, { ...arrays, x0 }))(arrays.x0);
  const compiled = jit(mode === "gradient" ? gradient : forward);
  const run = mode === "train" ? trainer(forward, resident) : (arrays) => compiled(tree.ref(resident), arrays);
  return () => [run(byName(inputs, upload)).dataSync()];
}

export async function open() {
  if (!(await init("webgl")).includes("webgl")) throw new Error("jax-js has no WebGL backend here");
  defaultDevice("webgl");
  return { prepare };
}
