// A plot over time, as a line or as bars, that can be read with a pointer or the arrow keys.

import { fill, h, svg } from "../lib/dom.js";
import { SECOND } from "../lib/time.js";

/**
 * @typedef {{ time: number, value: number | null, mark?: "alert" | "failure", text: string }} PlotPoint
 * @typedef {object} PlotData
 * @property {string} label
 * @property {PlotPoint[]} points Oldest first, and at least one.
 * @property {(time: number) => string} timeLabel
 * @property {{ value: number, text: string }[]} [thresholds]
 * @property {boolean} [bars]
 * @typedef {{ x: (at: number) => number, y: (value: number) => number, left: number, right: number }} Scales
 */

const PLOT = { height: 220, top: 14, bottom: 194, character: 7 };

/** @param {PlotData} data */
export function plot(data) {
  const { points } = data;
  const image = svg("svg", { height: PLOT.height, role: "img", "aria-label": data.label, tabindex: 0 });
  const cursor = svg("line", { class: "cursor", y1: PLOT.top, y2: PLOT.bottom });
  const readout = h("figcaption", { "aria-live": "polite" }, points[points.length - 1].text);
  const figure = h("figure", "plot", image, readout);
  let [positions, current] = [points.map(() => 0), points.length - 1];

  /** @param {number} at */
  const pointAt = (at) => {
    current = Math.max(0, Math.min(points.length - 1, at));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, String(positions[current]));
    readout.textContent = points[current].text;
  };
  image.addEventListener("pointermove", ({ clientX }) => {
    const distances = positions.map((x) => Math.abs(x - (clientX - image.getBoundingClientRect().left)));
    pointAt(distances.indexOf(Math.min(...distances)));
  });
  image.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    pointAt(current + step);
  });
  // Drawn at its real width, so that the text keeps its size on a phone.
  new ResizeObserver(() => {
    if (!figure.clientWidth) return;
    const { scales, axes } = plotFrame(data, figure.clientWidth);
    fill(image, axes, data.bars ? plotBars(points, scales) : plotLine(points, scales), plotMarks(data, scales), cursor);
    positions = points.map((_, at) => scales.x(at));
    pointAt(current);
  }).observe(figure);
  return figure;
}

/** @param {PlotData} data @param {number} width */
function plotFrame({ points, thresholds = [], bars, timeLabel }, width) {
  const values = [...points, ...thresholds].flatMap(({ value }) => value ?? []).concat(bars ? [0, 4] : []);
  const ticks = roundTicks(values.length ? values : [0]);
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  const notation = ticks.some((tick) => tick !== 0 && Math.abs(Math.log10(Math.abs(tick))) > 12)
    ? "scientific"
    : "standard";
  const labels = ticks.map((tick) => tick.toLocaleString("en", { maximumSignificantDigits: 12, notation }));
  const [left, right] = [Math.max(...labels.map((label) => label.length)) * PLOT.character + 12, width - 8];
  const [start, end] = [points[0].time, points[points.length - 1].time];
  // Runs by hand can share a second, and would then be drawn on top of each other.
  const isByTime = !bars && end - start > points.length * SECOND;
  /** @param {number} at */
  const share = (at) => (isByTime ? (points[at].time - start) / (end - start) : (at + 0.5) / points.length);
  /** @type {Scales} */
  const scales = {
    left,
    right,
    x: (at) => left + share(at) * (right - left),
    y: (value) => PLOT.bottom - ((value - low) / (high - low)) * (PLOT.bottom - PLOT.top),
  };
  const levels = ticks.map((tick, at) => [
    svg("line", { class: "grid", x1: left, x2: right, y1: scales.y(tick), y2: scales.y(tick) }),
    svg("text", { x: left - 10, y: scales.y(tick) + 4, "text-anchor": "end" }, labels[at]),
  ]);
  const shares = end === start ? [0.5] : width > 600 && points.length > 4 ? [0, 0.25, 0.5, 0.75, 1] : [0, 1];
  const times = shares.map((part) => {
    const anchor = part === 0 ? "start" : part === 1 ? "end" : "middle";
    const at = Math.round(part * (points.length - 1));
    const [x, time] = isByTime
      ? [left + part * (right - left), start + part * (end - start)]
      : [scales.x(at), points[at].time];
    return svg("text", { x, y: PLOT.height - 4, "text-anchor": anchor }, timeLabel(time));
  });
  return { scales, axes: [levels, times] };
}

/** A few round numbers that enclose the values. @param {number[]} values */
function roundTicks(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const isFlat = most - least <= Math.abs(most) * 1e-11;
  const margin = isFlat ? Math.abs(most) / 10 || 1 : 0;
  const rough = (most - least + 2 * margin) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [first, last] = [Math.floor((least - margin) / step), Math.ceil((most + margin) / step)];
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

/** The line breaks where a value is not known. @param {PlotPoint[]} points @param {Scales} scales */
function plotLine(points, { x, y }) {
  /** @type {number[][][]} */
  const stretches = [[]];
  points.forEach(({ value }, at) =>
    value === null ? stretches.push([]) : stretches[stretches.length - 1].push([x(at), y(value)]),
  );
  return stretches
    .filter((stretch) => stretch.length)
    .map((stretch) => {
      const [[cx, cy], line] = [stretch[0], `M${stretch.join("L")}`];
      if (stretch.length === 1) return svg("circle", { class: "end", cx, cy, r: 3 });
      return [
        svg("path", { class: "area", d: `${line}V${PLOT.bottom}H${cx}z` }),
        svg("path", { class: "line", d: line }),
      ];
    });
}

/** @param {PlotPoint[]} points @param {Scales} scales */
function plotBars(points, { x, y, left, right }) {
  const width = (0.7 * (right - left)) / points.length;
  return points.map(({ value }, at) => {
    const height = Math.max(2, PLOT.bottom - y(value ?? 0));
    return value
      ? svg("rect", { class: "bar", x: x(at) - width / 2, y: PLOT.bottom - height, width, height, rx: 2 })
      : null;
  });
}

/** @param {PlotData} data @param {Scales} scales */
function plotMarks({ points, thresholds = [] }, { x, y, left, right }) {
  const r = points.filter((point) => point.mark).length > 40 ? 2.5 : 4.5;
  return [
    thresholds.map(({ value, text }) => [
      svg("line", { class: "threshold", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { class: "threshold-label", x: left + 6, y: y(value) - 5 }, text),
    ]),
    points.map(
      ({ mark, value }, at) =>
        mark && svg("circle", { class: mark, cx: x(at), cy: value === null ? PLOT.bottom : y(value), r }),
    ),
  ];
}
