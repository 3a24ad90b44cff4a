// A frame beside a view, with the matches between them.
import { count, html, svg, viewFigure } from "./common.js";

// In hundredths of the pair's width, as the style sheet lays it out.
const PICTURE_WIDTH = 49;
const VIEW_LEFT = 51;
// More lines than this would hide the pictures. The other matches are paired by their colour.
const MOST_LINES = 14;

function overlay({ inliers, outliers, view }, frameAspect) {
  const inFrame = ([x, y]) => [PICTURE_WIDTH * x, (PICTURE_WIDTH * y) / frameAspect];
  const inView = ([, , x, y]) => [VIEW_LEFT + PICTURE_WIDTH * x, (PICTURE_WIDTH * y) / view.aspect];
  const isPaired = (match) => match.length > 2;
  const radius = ([, , , , weight = 1]) => 0.15 + 0.3 * weight;
  const colour = ([x]) => `hsl(${Math.round(300 * x)} 100% 58%)`;
  const dot = ([cx, cy], attributes) => svg("circle", { cx, cy, ...attributes });
  const line = (match) => {
    const [[x1, y1], [x2, y2]] = [inFrame(match), inView(match)];
    return svg("line", { x1, y1, x2, y2, stroke: colour(match) });
  };
  const paired = inliers.filter(isPaired).sort((a, b) => a[1] - b[1]);
  const stride = Math.ceil(paired.length / MOST_LINES);
  return svg("svg", { class: "overlay", viewBox: "0 0 100 1", "aria-hidden": true },
    outliers.map((match) => dot(inFrame(match), { class: "outlier", r: 0.25 })),
    paired.filter((_, index) => index % stride === 0).map(line),
    inliers.map((match) => dot(inFrame(match), { class: "inlier", r: radius(match), fill: colour(match) })),
    paired.map((match) => dot(inView(match), { class: "paired", r: radius(match), fill: colour(match) })));
}

function landmarkBoxes({ boxes, result }) {
  return result.landmarks.map(({ id, name, event, moved }, index) => {
    const [left, top, width, height] = boxes[index].map((share) => `${100 * share}%`);
    return html("div", { class: `box ${moved ? "moved" : event === "EVENT_ADDED" ? "added" : ""}`,
      style: { left, top, width, height } }, html("span", {}, name || id, moved && " (moved)"));
  });
}

function pair(map, frame, matches, caption, boxes) {
  const view = matches?.view;
  return html("div", { class: "pair matches" },
    html("figure", {},
      html("div", { class: "picture" }, html("img", { src: frame.picture, alt: "The frame" }), boxes),
      html("figcaption", {}, caption)),
    view && viewFigure(map, view.id, `${view.source}, in ${view.place}`),
    matches && overlay(matches, frame.aspect));
}

// A verified pose says it all. Otherwise the alignment shows why the view was chosen, and a pose
// that was turned down shows how near the frame came to having one.
export function describeMatches(map, frame) {
  const { result, points, patches } = frame;
  if (!frame.picture) return [];
  const boxes = landmarkBoxes(frame);
  if (result.pose) {
    return [pair(map, frame, points, `${count(result.pose_inliers, "point")} of the map agree on the pose`, boxes)];
  }
  const matched = patches && patches.inliers.length + patches.outliers.length;
  return [
    pair(map, frame, patches,
      patches ? `${patches.inliers.length} of ${matched} matched patches moved the same way. Larger ones are rarer.` : "The frame", boxes),
    points && pair(map, frame, points, `${count(points.inliers.length, "point")} fit a pose that was turned down`, []),
  ];
}
