// One answered frame: the reason for its status, its matches, the belief and the votes.
import { html, percent, statusTone, statusWords, viewFigure } from "./common.js";
import { describeMatches } from "./matches.js";
import { SIGMAS_95 } from "./trail.js";

const MOST_BARS = 5;
const MOST_SIMILAR_VIEWS = 4;

function bar(label, share, figure) {
  return html("div", { class: "bar" }, html("span", {}, label),
    html("span", { class: "track" }, html("span", { class: "fill", style: { width: percent(share) } })),
    html("span", {}, figure));
}

function positionWords({ x, y, ellipse, from }) {
  const metres = (value) => value.toFixed(2).replace("-0.00", "0.00");
  const source = { tracked: "tracked with odometry", verified: "from this frame", view: "the closest view's" }[from];
  return `${metres(x)}, ${metres(y)} m${ellipse ? ` ± ${metres(SIGMAS_95 * ellipse[0])} m` : ""}, ${source}`;
}

function facts({ position, result: { candidates, timing, learning, landmarks, ...result } }) {
  const heading = candidates[0]?.heading_offset_rad;
  const added = landmarks.filter(({ event }) => event === "EVENT_ADDED").length;
  const rows = {
    Position: position && positionWords(position),
    Heading: result.place && heading !== undefined &&
      `${Math.abs((180 * heading) / Math.PI).toFixed(0)}° ${heading < 0 ? "right" : "left"} of the view's`,
    Tracking: result.tracking?.interruption && `started again: ${result.tracking.interruption}`,
    Landmarks: (result.landmarks_searched > 0 || added > 0) &&
      `${landmarks.length - added} recognised of ${result.landmarks_searched} searched${added > 0 ? `, ${added} added` : ""}`,
    "Pose belief": result.contradicts_pose_belief && "contradicted by the camera",
    Learning: learning &&
      [learning.outcome === "OUTCOME_PAUSED" ? "paused" : "on", learning.reason].filter((text) => text).join(": "),
    Refreshing: result.refreshing && (result.refreshing.reason || "on"),
    "Answered in": `${timing.total_ms.toFixed(1)} ms`,
  };
  return html("dl", {}, Object.entries(rows).filter(([, value]) => value)
    .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

export const frameTitle = (title, { status, place }, remark) =>
  html("div", { class: "title" }, html("b", {}, title),
    html("span", { class: `badge ${statusTone(status)}` }, statusWords(status)),
    status === "STATUS_LOCALIZED" && html("span", {}, `in ${place}`),
    remark && html("span", { class: "hint" }, remark));

function beliefAndVotes({ candidates, votes, possible_votes, off_map_probability }) {
  return html("div", { class: "pair lists" },
    html("div", {}, html("h3", {}, "Belief"),
      candidates.slice(0, MOST_BARS - 1).map(({ place, probability }) => bar(place, probability, percent(probability))),
      candidates[0].view && bar("Off the map", off_map_probability, percent(off_map_probability))),
    votes.length > 0 && html("div", {}, html("h3", {}, `Votes, of ${possible_votes}`),
      votes.slice(0, MOST_BARS).map((each) => bar(each.place, each.votes / (possible_votes || 1), String(each.votes)))));
}

// `history` says how the frames before this one fared.
export function describeFrame(map, title, frame, remark, history = []) {
  const { result } = frame;
  const similar = result.similar_views.slice(0, MOST_SIMILAR_VIEWS);
  return [
    frameTitle(title, result, remark),
    html("div", { class: "half" },
      result.reason && html("p", { class: `reason ${statusTone(result.status)}` }, result.reason),
      result.no_pose_reason && html("p", { class: "reason silent" }, `No pose: ${result.no_pose_reason}`),
      describeMatches(map, frame)),
    html("div", { class: "half" }, facts(frame), result.candidates.length > 0 && beliefAndVotes(result)),
    history.length > 0 && html("div", { class: "half" }, history),
    similar.length > 0 && html("div", { class: "half" }, html("h3", {}, "Views that look alike"),
      html("div", { class: "strip" }, similar.map(({ view_id, place }) => viewFigure(map, view_id, place)))),
  ];
}
