// The map as its floor plan or, where places have no positions, as a graph.
import { conditionOf, hint, html, mark, pageUrl, percent, robotTone, show, statusTone, svg } from "./common.js";
import { PointLayer } from "./points.js";
import { GRADES, drawStrength } from "./strength.js";
import { drawLosses, drawTrail } from "./trail.js";
import { makeMovable } from "./viewport.js";

const LETTER_PX = 7;
const LINE_PX = 15;
const LONGEST_LABEL = 24;
const LONGEST_RULER_PX = 110;
// A map this many times as wide as it is high goes above the panel, and not beside it.
const WIDE_ASPECT = 1.6;
const LEAST_SHOWN_PROBABILITY = 0.05;

const degrees = (radians) => (180 * radians) / Math.PI;

const clipped = (name) =>
  [...name].length > LONGEST_LABEL ? `${[...name].slice(0, LONGEST_LABEL - 1).join("")}…` : name;

function gridCorners({ x, y, yaw, width, height }) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [[0, 0], [width, 0], [0, height], [width, height]]
    .map(([u, v]) => [x + cos * u - sin * v, y + sin * u + cos * v]);
}

// Places without a position stand in a ring, or in a row beneath those that have one.
function placeMiddles(places, known) {
  const missing = places.filter((place) => !place.middle);
  const box = known.length > 0 && bounds(known);
  missing.forEach((place, index) => {
    const share = (index + 0.5) / missing.length;
    place.middle = box
      ? [box.left + share * box.width, box.bottom - 0.1 * box.size]
      : [-Math.sin(2 * Math.PI * share), -Math.cos(2 * Math.PI * share)];
  });
}

function bounds(points) {
  const extreme = (pick, axis) => points.reduce((best, point) => pick(best, point[axis]), points[0][axis]);
  const [left, bottom] = [extreme(Math.min, 0), extreme(Math.min, 1)];
  const [width, height] = [extreme(Math.max, 0) - left, extreme(Math.max, 1) - bottom];
  return { left, bottom, width, height, size: Math.max(width, height) || 1 };
}

// The largest of 1, 2 or 5 times a power of ten that is no more than `most`.
function roundLength(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * ([5, 2].find((digit) => digit * power <= most) ?? 1)).toPrecision(1));
}

const arrow = (yaw) => svg("path", { d: "M13 0 L-9 9 L-4 0 L-9 -9 Z", transform: `rotate(${-degrees(yaw)})` });

// Three layers, from the bottom: the grid and the coloured route, the points, and all that is marked.
export class Plan {
  places = new Map();
  points = new PointLayer();
  strength = svg("g", { class: "strength" });
  landmarks = svg("g");
  trails = svg("g");
  robots = svg("g");

  constructor(map, { grid, places, links, route }) {
    Object.assign(this, { map, route });
    if (!grid && places.length === 0) {
      this.nodes = [hint("This map has no places yet.")];
      return;
    }
    const known = [...places.flatMap((place) => (place.middle ? [place.middle, ...place.outline] : [])),
      ...route.flat(), ...(grid ? gridCorners(grid) : [])];
    this.metric = known.length > 0;
    placeMiddles(places, known);
    this.middles = new Map(places.map((place) => [place.name, place.middle]));
    for (const place of places) this.places.set(place.name, this.drawPlace(place));

    const floor = svg("svg", { class: "floor", "aria-hidden": true }, grid && this.drawGrid(grid), this.strength);
    // Where the route is drawn, it shows how the places are joined.
    const marks = svg("svg", { class: grid ? "marks surveyed" : "marks", "aria-label": "The map" },
      route.length === 0 && links.map((link) => this.drawLink(link)),
      this.trails, [...this.places.values()], this.landmarks, this.robots);
    const ruler = html("div", { class: "ruler" });
    this.nodes = [floor, this.points.node, marks, ...(this.metric ? [ruler] : [])];

    const box = bounds([...known, ...this.middles.values()]);
    const margin = box.size * (grid ? 0.03 : route.length > 0 ? 0.07 : 0.15);
    const whole = { x: box.left - margin, y: -box.bottom - box.height - margin,
      width: box.width + 2 * margin, height: box.height + 2 * margin };
    this.wide = whole.width > WIDE_ASPECT * whole.height;
    makeMovable(marks, whole, (pixel) => {
      floor.setAttribute("viewBox", marks.getAttribute("viewBox"));
      for (const layer of [floor, marks]) layer.style.setProperty("--pixel", pixel);
      this.thinLabels(pixel);
      this.points.look(marks.getScreenCTM());
      const metres = roundLength(LONGEST_RULER_PX * pixel);
      ruler.style.width = `${metres / pixel}px`;
      ruler.textContent = `${metres} m`;
    });
  }

  // Hides each name that would touch an earlier one, until the zoom makes room.
  thinLabels(pixel) {
    const rows = new Map(); // The labels shown in each row of text, in screen pixels.
    for (const [name, [x, y]] of this.middles) {
      const label = { x: x / pixel, y: y / pixel, reach: (LETTER_PX * (clipped(name).length + 1)) / 2 };
      const row = Math.round(label.y / LINE_PX);
      const touches = (other) =>
        Math.abs(other.y - label.y) < LINE_PX && Math.abs(other.x - label.x) < other.reach + label.reach;
      const crowded = [row - 1, row, row + 1].some((each) => rows.get(each)?.some(touches));
      if (!crowded) rows.set(row, [...(rows.get(row) ?? []), label]);
      this.places.get(name).classList.toggle("crowded", crowded);
    }
  }

  drawGrid({ picture, x, y, yaw, width, height }) {
    return svg("image", { href: picture, width, height, preserveAspectRatio: "none",
      transform: `scale(1 -1) translate(${x} ${y}) rotate(${degrees(yaw)})` });
  }

  drawLink([from, to]) {
    const [[x1, y1], [x2, y2]] = [this.middles.get(from), this.middles.get(to)];
    return svg("line", { x1, y1: -y1, x2, y2: -y2 });
  }

  drawPlace({ name, outline, middle }) {
    return svg("a", { class: "place", href: pageUrl({ map: this.map, place: name }) },
      svg("title", {}, name),
      outline.length > 0 && svg("polygon", { points: outline.map(([x, y]) => `${x},${-y}`).join(" ") }),
      mark(middle, svg("circle", { r: 5 }), svg("text", { y: 19 }, clipped(name))));
  }

  drawLandmark(landmark) {
    const { id, name, place, position } = landmark;
    const { words, tone } = conditionOf(landmark);
    return svg("a", { class: `named ${tone}`, href: pageUrl({ map: this.map, place, landmark: id }) },
      svg("title", {}, `${name}: ${words}`),
      mark([position.x, position.y], svg("path", { d: "M0 -7 L7 0 L0 7 L-7 0 Z" }), svg("text", { y: -11 }, clipped(name))));
  }

  // A robot without a position is a dot at the end of its trail, or else on its place. Those on one
  // place are listed above it; `rows` counts them.
  drawRobot({ name, place, position, trail }, tone, link, rows) {
    const known = this.metric && (position ?? trail.at(-1));
    const point = known ? [known.x, known.y] : this.middles?.get(place);
    if (!point) return null;
    const row = known ? 0 : (rows.get(place) ?? 0);
    if (!known) rows.set(place, row + 1);
    return svg("a", { class: `robot ${tone}`, href: pageUrl({ map: this.map, ...link }) },
      mark(point, known && position ? arrow(position.yaw) : svg("circle", { r: 8 }),
        svg("text", { y: -17 - row * LINE_PX }, clipped(name))));
  }

  // Where a frame without a position may have been taken.
  drawCandidates(frame) {
    if (!this.metric || !frame || frame.position) return [];
    return frame.result.candidates
      .filter((each) => each.view_map_from_base && each.probability >= LEAST_SHOWN_PROBABILITY)
      .map(({ view_map_from_base: { position }, probability }) => svg("g", { class: "candidate" },
        mark([position.x, position.y], svg("circle", { r: 15 }), svg("text", { y: 4 }, percent(probability)))));
  }

  // `measure` is "fixes" or "poses".
  showStrength(strength, measure) {
    show(this.strength, drawStrength(this.route, strength[measure]));
    for (const place of strength.places) {
      for (const [letter, grade] of Object.entries(GRADES)) {
        this.places.get(place.name)?.classList.toggle(grade, place[measure] === letter);
      }
    }
  }

  showLandmarks(named) {
    show(this.landmarks, named.filter(({ position }) => this.metric && position).map((each) => this.drawLandmark(each)));
  }

  // `chosen` may hold a place's name, one of the robots, and a photograph.
  showRobots(robots, { place, robot, photograph }) {
    const frame = (photograph ?? robot)?.frame;
    const result = frame?.result;
    for (const [name, node] of this.places) node.classList.toggle("chosen", name === (place ?? result?.place));
    const rows = new Map();
    const others = robots.filter((each) => each !== robot);
    show(this.trails, others.map((each) => drawTrail(each, false)), robot && drawTrail(robot, true));
    show(this.robots, drawLosses(robot?.losses ?? []), this.drawCandidates(frame),
      robots.map((each) => this.drawRobot(each, robotTone(each), { robot: each.name }, rows)),
      photograph?.frame && this.drawRobot({ ...photograph, ...photograph.frame, place: result.place, trail: [] },
        `photograph ${statusTone(result.status)}`, { photograph: "" }, rows));
  }
}
