import { svg } from "../lib/dom.js";
import { counted, drawable, formatNumber } from "../lib/numbers.js";

const SPARK = { width: 120, height: 28, slots: 24 };

/** A line if a number moved, and otherwise a bar for each run, as tall as its changes. @param {Recent} recent */
export function sparkline({ runs, metric }) {
  const values = runs.flatMap((run) => drawable(run.value) ?? []);
  const isLine = values.length > 1;
  const changed = runs.filter((run) => run.status === "changed").length;
  const label = isLine
    ? `${metric} from ${formatNumber(values[0])} to ${formatNumber(values[values.length - 1])}`
    : `${counted(changed, "change")} in the last ${counted(runs.length, "run")}`;
  const frame = { class: "sparkline", viewBox: `0 0 ${SPARK.width} ${SPARK.height}`, role: "img" };
  return svg("svg", frame, svg("title", {}, label), isLine ? sparkCurve(values) : sparkBars(runs));
}

/** @param {number[]} values */
function sparkCurve(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = values.map((value, at) => [
    2 + (at / (values.length - 1)) * (SPARK.width - 6),
    SPARK.height - 4 - (high === low ? 0.5 : (value - low) / (high - low)) * (SPARK.height - 8),
  ]);
  const [cx, cy] = points[points.length - 1];
  return [svg("path", { class: "line", d: `M${points.join("L")}` }), svg("circle", { class: "end", cx, cy, r: 2.5 })];
}

/** @param {Recent["runs"]} runs */
function sparkBars(runs) {
  const most = Math.max(1, ...runs.map((run) => run.changes));
  return runs.map(({ status, changes }, at) => {
    const height = status === "changed" ? 8 + (14 * changes) / most : status === "failed" ? 10 : 3;
    const x = (SPARK.slots - runs.length + at) * (SPARK.width / SPARK.slots);
    return svg("rect", { class: status, x, y: SPARK.height - 3 - height, width: 3, height, rx: 1.5 });
  });
}
