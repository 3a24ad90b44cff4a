// One place: its landmarks with their masks and weights, and its views.
import { count, hint, html, percent, viewFigure } from "./common.js";

const SEGMENTATIONS = { color: "Colour", saliency: "Saliency", stereo: "Stereo" };

// The masks are the three channels of one picture. The style sheet picks one out for each tile.
function landmarkFigure({ id, sightings, weights, thumbnail, masks }) {
  const tiles = Object.entries(SEGMENTATIONS).map(([kind, name]) =>
    html("div", { class: `mask ${kind}` },
      html("div", { class: "picture" },
        html("img", { src: thumbnail, alt: "" }), html("img", { src: masks, alt: `${name} mask` })),
      html("div", { class: "track" }, html("span", { class: "fill", style: { width: percent(weights[kind]) } })),
      html("figcaption", {}, name, html("br"), percent(weights[kind]))));
  return html("figure", { class: "landmark" },
    html("div", {}, html("img", { src: thumbnail, alt: "Thumbnail" }),
      html("figcaption", {}, html("b", {}, `#${id}`), html("br"), count(sightings, "sighting"))),
    tiles);
}

const heading = (noun, shown, total) =>
  html("h3", {}, shown < total ? `${shown} of ${count(total, noun)}` : count(shown, noun));

export function describePlace(map, summary, { views, landmarks }) {
  return [
    html("div", { class: "title" }, html("b", {}, summary.name || "Unplaced"),
      summary.views_stopped_matching && html("span", { class: "badge bad" }, "Views have stopped matching"),
      "recent_match_share" in summary &&
        html("span", { class: "hint" }, `${percent(summary.recent_match_share)} of recent frames matched`)),
    heading("landmark", landmarks.length, summary.landmarks),
    hint(landmarks.length === 0 ? "Landmarks appear when a robot streams with learning on."
      : "Each with its three masks, and the weight that each mask has in recognising it."),
    html("div", { class: "gallery landmarks" }, landmarks.map(landmarkFigure)),
    heading("view", views.length, summary.views),
    html("div", { class: "gallery" }, views.map(({ id, source }) => viewFigure(map, id, source, "lazy"))),
  ];
}
