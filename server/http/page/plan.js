// The map as its floor plan or, where places have no positions, as a graph.
import { hint, pageUrl, robotTone, show, svg } from "./common.js";
import { makeMovable } from "./viewport.js";

const LABEL_ROOM_PX = 44;
const LINE_PX = 15;
const LONGEST_LABEL = 24;

// SVG's y runs down, and the map's up.
const at = ([x, y]) => `translate(${x} ${-y})`;
const degrees = (radians) => (180 * radians) / Math.PI;

// What it holds is measured in screen pixels, at any zoom.
const mark = (point, ...children) =>
  svg("g", { transform: at(point) }, svg("g", { class: "mark" }, ...children));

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

export class Plan {
  constructor(map, { grid, places, links }) {
    this.map = map;
    this.places = new Map();
    if (!grid && places.length === 0) {
      this.node = hint("This map has no places yet.");
      return;
    }
    const known = places.flatMap((place) => (place.middle ? [place.middle, ...place.outline] : []));
    this.metric = known.length > 0 || Boolean(grid);
    if (grid) known.push(...gridCorners(grid));
    placeMiddles(places, known);
    this.middles = new Map(places.map((place) => [place.name, place.middle]));

    const box = bounds([...known, ...this.middles.values()]);
    const margin = box.size * (grid ? 0.03 : 0.15);
    this.robots = svg("g");
    for (const place of places) this.places.set(place.name, this.drawPlace(place));
    this.node = svg("svg", { class: grid ? "surveyed" : "", "aria-label": "The map" },
      grid && this.drawGrid(grid), links.map((link) => this.drawLink(link)),
      [...this.places.values()], this.robots);

    const whole = { x: box.left - margin, y: -box.bottom - box.height - margin,
      width: box.width + 2 * margin, height: box.height + 2 * margin };
    // Of places spread over an area, or else around the ring.
    const spacing = this.metric ? Math.sqrt((whole.width * whole.height) / places.length)
      : (2 * Math.PI) / places.length;
    makeMovable(this.node, whole, (pixel) => {
      this.node.style.setProperty("--pixel", pixel);
      this.node.classList.toggle("crowded", spacing < LABEL_ROOM_PX * pixel);
    });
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
      mark(middle, svg("circle", { r: 4 }), svg("text", { y: 19 }, clipped(name))));
  }

  // Robots that are known only by their place are listed above it; `rows` counts them.
  drawRobot(robot, rows) {
    const { name, place, position } = robot;
    const posed = this.metric && position;
    const point = posed ? [position.x, position.y] : this.middles.get(place);
    if (!point) return null;
    const row = posed ? 0 : (rows.get(place) ?? 0);
    if (!posed) rows.set(place, row + 1);
    const shape = posed
      ? svg("path", { d: "M13 0 L-9 9 L-4 0 L-9 -9 Z", transform: `rotate(${-degrees(position.yaw)})` })
      : svg("circle", { r: 8 });
    return svg("a", { class: `robot ${robotTone(robot)}`, href: pageUrl({ map: this.map, robot: name }) },
      mark(point, shape, svg("text", { y: -17 - row * LINE_PX }, clipped(name))));
  }

  update(robots, chosenPlace) {
    for (const [name, node] of this.places) node.classList.toggle("chosen", name === chosenPlace);
    const rows = new Map();
    if (this.robots) show(this.robots, robots.map((robot) => this.drawRobot(robot, rows)));
  }
}
