// One place: its landmarks with their masks and weights, and its views.
import { count, hint, html, percent, viewFigure } from "./common.js";

const SEGMENTATIONS = { color: "Colour", saliency: "Saliency", stereo: "Stereo" };

function landmarkFigure({ id, sightings, weights, thumbnail, masks }) {
  const kinds = Object.entries(SEGMENTATIONS);
  return html("figure", { title: kinds.map(([kind, name]) => `${name} ${percent(weights[kind])}`).join(", ") },
    html("div", { class: "looks" },
      html("img", { src: thumbnail, alt: "Thumbnail" }), html("img", { src: masks, alt: "Masks" })),
    html("div", { class: "track" },
      kinds.map(([kind]) => html("span", { class: kind, style: { width: percent(weights[kind]) } }))),
    html("figcaption", {}, `#${id}, ${count(sightings, "sighting")}`));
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
    landmarks.length === 0
      ? hint("Landmarks appear when a robot streams with learning on.")
      : html("p", { class: "legend" }, "Masks and weights:",
        Object.entries(SEGMENTATIONS).flatMap(([kind, name]) => [html("i", { class: kind }), name])),
    html("div", { class: "gallery" }, landmarks.map(landmarkFigure)),
    heading("view", views.length, summary.views),
    html("div", { class: "gallery" }, views.map(({ id, source }) => viewFigure(map, id, source))),
  ];
}
