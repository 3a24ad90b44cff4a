// One answered frame: its landmarks, the view that it matched, the belief and the votes.
import { count, hint, html, percent, statusTone, statusWords, viewFigure } from "./common.js";

const MOST_BARS = 5;
const MOST_SIMILAR_VIEWS = 4;

function bar(label, share, figure) {
  return html("div", { class: "bar" }, html("span", {}, label),
    html("span", { class: "track" }, html("span", { class: "fill", style: { width: percent(share) } })),
    html("span", {}, figure));
}

function annotated({ picture, boxes, result }) {
  const marks = result.landmarks.map(({ id, event }, index) => {
    const [left, top, width, height] = boxes[index].map((share) => `${100 * share}%`);
    return html("div", { class: event === "EVENT_ADDED" ? "box added" : "box",
      style: { left, top, width, height } }, html("span", {}, id));
  });
  const added = result.landmarks.filter(({ event }) => event === "EVENT_ADDED").length;
  return html("figure", {},
    html("div", { class: "picture" }, html("img", { src: picture, alt: "The frame" }), marks),
    html("figcaption", {}, `This frame: ${count(marks.length - added, "landmark")} recognised`,
      added > 0 && `, ${added} added`));
}

function facts({ pose, pose_inliers, candidates, timing, learning, ...result }) {
  const heading = candidates[0]?.heading_offset_rad;
  const metres = (axis) => pose.position[axis].toFixed(2).replace("-0.00", "0.00");
  const rows = {
    Pose: pose ? `${metres("x")}, ${metres("y")}, ${metres("z")} m, from ${count(pose_inliers, "inlier")}`
      : result.no_pose_reason && `none: ${result.no_pose_reason}`,
    Heading: result.place && heading !== undefined &&
      `${Math.abs((180 * heading) / Math.PI).toFixed(0)}° ${heading < 0 ? "right" : "left"} of the view's`,
    Searched: result.landmarks_searched > 0 &&
      `${count(result.landmarks_searched, "landmark")} in ${count(result.shards_searched, "shard")}`,
    "Pose belief": result.contradicts_pose_belief && "contradicted by the camera",
    Learning: learning &&
      [learning.outcome === "OUTCOME_PAUSED" ? "paused" : "on", learning.reason].filter((text) => text).join(": "),
    "Answered in": `${timing.total_ms.toFixed(1)} ms`,
  };
  return html("dl", {}, Object.entries(rows).filter(([, value]) => value)
    .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

export function describeFrame(map, title, frame, remark) {
  const { result } = frame;
  const [best] = result.candidates;
  const similar = result.similar_views.slice(0, MOST_SIMILAR_VIEWS);
  return [
    html("div", { class: "title" }, html("b", {}, title),
      html("span", { class: `badge ${statusTone(result.status)}` }, statusWords(result.status)),
      result.place && html("span", {}, `in ${result.place}`),
      remark && html("span", { class: "hint" }, remark)),
    result.reason && hint(result.reason),
    frame.picture && html("div", { class: "pair" }, annotated(frame),
      best?.view && viewFigure(map, best.view_id, `Closest view: ${best.view}`)),
    best && html("div", { class: "pair lists" },
      html("div", {}, html("h3", {}, "Belief"),
        result.candidates.slice(0, MOST_BARS - 1)
          .map(({ place, probability }) => bar(place, probability, percent(probability))),
        best.view && bar("Off the map", result.off_map_probability, percent(result.off_map_probability))),
      html("div", {}, html("h3", {}, `Votes, of ${result.possible_votes}`),
        result.votes.slice(0, MOST_BARS)
          .map(({ place, votes }) => bar(place, votes / (result.possible_votes || 1), String(votes))))),
    similar.length > 0 && html("h3", {}, "Views that look alike"),
    html("div", { class: "strip" }, similar.map(({ view_id, place }) => viewFigure(map, view_id, place))),
    html("h3", {}, "Evidence"),
    facts(result),
  ];
}
