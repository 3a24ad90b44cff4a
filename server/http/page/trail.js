// Where a robot has been, how sure it was, and where it had no fix.
import { ago, count, html, mark, pathThrough, statusWords, svg } from "./common.js";

// An ellipse of this many standard deviations holds 95% of a two-dimensional Gaussian.
export const SIGMAS_95 = 2.448;
// A longer step is no drive: the robot was carried, or a fix was wrong.
const LONGEST_STEP_M = 5;
const MOST_LOSSES = 5;

export function ellipsePath({ x, y, ellipse: [long, short, angle] }) {
  const [dx, dy] = [SIGMAS_95 * long * Math.cos(angle), -SIGMAS_95 * long * Math.sin(angle)];
  const arc = `a${SIGMAS_95 * long} ${SIGMAS_95 * short} ${(-180 * angle) / Math.PI} 0 0`;
  return `M${x - dx} ${-y - dy}${arc} ${2 * dx} ${2 * dy}${arc} ${-2 * dx} ${-2 * dy}z`;
}

function kindOfStep(from, to) {
  if (to.after_gap || Math.hypot(to.x - from.x, to.y - from.y) > LONGEST_STEP_M) return "gap";
  return !to.fix ? "reckoned" : to.from === "view" ? "rough" : "fixed";
}

// The robot's trail, up to where it is now. Only the chosen robot's shows its uncertainty.
export function drawTrail({ trail, position }, chosen) {
  const points = position && trail.length > 0 ? [...trail, position] : trail;
  const runs = { gap: [], rough: [], fixed: [], reckoned: [] };
  let lastKind = null;
  points.slice(1).forEach((to, index) => {
    const from = points[index];
    const kind = kindOfStep(from, to);
    if (kind !== lastKind) runs[kind].push([[from.x, from.y]]);
    runs[kind].at(-1).push([to.x, to.y]);
    lastKind = kind;
  });
  return svg("g", { class: chosen ? "trail chosen" : "trail" },
    chosen && svg("path", { class: "doubt", d: points.filter((point) => point.ellipse).map(ellipsePath).join("") }),
    Object.entries(runs).filter(([, lines]) => lines.length > 0)
      .map(([kind, lines]) => svg("path", { class: kind, d: lines.map(pathThrough).join("") })));
}

// The longest, in the order in which they came. The plan and the list number them alike.
function worst(losses) {
  const longest = [...losses].sort((a, b) => b.frames - a.frames).slice(0, MOST_LOSSES);
  return losses.filter((loss) => longest.includes(loss));
}

export const drawLosses = (losses) => worst(losses).map(({ at, reason }, index) =>
  at && svg("g", { class: "loss" }, svg("title", {}, reason),
    mark(at, svg("circle", { r: 8 }), svg("text", { y: 4 }, String(index + 1)))));

export const describeLosses = (losses) => losses.length === 0 ? [] : [
  html("h3", {}, "Recent stretches without a fix"),
  html("ol", { class: "losses" }, worst(losses).map(({ status, frames, source, reason, age_s }) =>
    html("li", {}, html("b", {}, statusWords(status)), ` for ${count(frames, "frame")}`,
      html("small", {}, source && ` from ${source}`, `, ${ago(age_s)}`), html("div", { class: "hint" }, reason)))),
];
