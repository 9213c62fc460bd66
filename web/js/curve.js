// The loss of each training step, plotted by uPlot in the page's colours.
import uPlot from "../vendor/uplot.js";

const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(name);

// Gives a function that plots the losses so far, out of a number of steps.
export function lossCurve(box) {
  let steps = 300;
  const line = { stroke: colour("--line"), width: 1 };
  const axis = { stroke: colour("--muted"), grid: line, ticks: { show: false }, font: "12px Inter, sans-serif" };
  const options = {
    width: 300,
    height: 150,
    legend: { show: false },
    cursor: { show: false },
    padding: [8, 16, 0, 0],
    scales: { x: { time: false, range: () => [0, steps] }, y: { range: (_, low, high) => [0, Math.max(2.5, high)] } },
    axes: [{ ...axis, size: 26 }, { ...axis, size: 34 }],
    series: [{}, { stroke: colour("--accent"), fill: colour("--accent-wash"), width: 1.5, points: { show: false } }],
  };
  const plot = new uPlot(options, [[0], [null]], box);
  new ResizeObserver(([{ contentRect }]) => contentRect.width && plot.setSize(contentRect)).observe(box);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
  return (losses, total) => {
    steps = total;
    plot.setData(losses.length ? [losses.map((_, at) => at + 1), losses] : [[0], [null]]);
    const span = losses.length ? `from ${losses[0].toFixed(2)} to ${losses.at(-1).toFixed(2)}` : "none yet";
    box.ariaLabel = `Loss over ${losses.length} steps: ${span}`;
  };
}
