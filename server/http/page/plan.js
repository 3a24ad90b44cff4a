// The map as its floor plan or, where places have no positions, as a graph.
import { hint, pageUrl, statusTone, svg } from "./common.js";

const MOST_LABELS = 80;

// SVG's y runs down, and the map's up.
const at = ([x, y]) => `translate(${x} ${-y})`;
const degrees = (radians) => (180 * radians) / Math.PI;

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
    this.unit = (box.size + 2 * margin) / 48;
    this.robots = svg("g");
    for (const place of places) {
      this.places.set(place.name, this.drawPlace(place, places.length <= MOST_LABELS));
    }
    const view = [box.left - margin, -box.bottom - box.height - margin,
      box.width + 2 * margin, box.height + 2 * margin];
    this.node = svg("svg", { viewBox: view.join(" "), role: "img", "aria-label": "The map" },
      grid && this.drawGrid(grid), links.map((link) => this.drawLink(link)),
      [...this.places.values()], this.robots);
  }

  drawGrid({ picture, x, y, yaw, width, height }) {
    return svg("image", { href: picture, width, height, preserveAspectRatio: "none",
      transform: `scale(1 -1) translate(${x} ${y}) rotate(${degrees(yaw)})` });
  }

  drawLink([from, to]) {
    const [[x1, y1], [x2, y2]] = [this.middles.get(from), this.middles.get(to)];
    return svg("line", { x1, y1: -y1, x2, y2: -y2 });
  }

  // Marks are drawn in tenths of a unit: browsers round tiny fonts.
  mark(point, ...children) {
    return svg("g", { transform: `${at(point)} scale(${this.unit / 10})`, "font-size": 10.5,
      "stroke-width": 3 }, children);
  }

  drawPlace({ name, outline, middle }, labelled) {
    return svg("a", { href: pageUrl({ map: this.map, place: name }) },
      svg("title", {}, name),
      outline.length > 0 && svg("polygon", { points: outline.map(([x, y]) => `${x},${-y}`).join(" ") }),
      this.mark(middle, svg("circle", { r: 3 }), labelled && svg("text", { y: 16 }, name)));
  }

  drawRobot({ name, status, place, position }) {
    const posed = this.metric && position;
    const point = posed ? [position.x, position.y] : this.middles.get(place);
    if (!point) return null;
    const shape = posed
      ? svg("path", { d: "M13 0 L-8 9 L-4 0 L-8 -9 Z", transform: `rotate(${-degrees(position.yaw)})` })
      : svg("circle", { r: 7 });
    return svg("a", { class: `robot ${statusTone(status)}`, href: pageUrl({ map: this.map, robot: name }) },
      this.mark(point, shape, svg("text", { y: -14 }, name)));
  }

  update(robots, chosenPlace) {
    for (const [name, node] of this.places) node.classList.toggle("chosen", name === chosenPlace);
    this.robots?.replaceChildren(...robots.map((robot) => this.drawRobot(robot)).filter((node) => node));
  }
}
