// One place: its views, how robots fare in it, the command that renames it, and its landmarks.
import { ago, conditionOf, count, hint, html, percent, viewFigure } from "./common.js";
import { command } from "./shell.js";
import { GRADES } from "./strength.js";

const SEGMENTATIONS = { color: "Colour", saliency: "Saliency", stereo: "Stereo" };

function namedLine(named) {
  const { words, tone } = conditionOf(named);
  return html("div", { class: "named" }, html("b", {}, named.name), html("span", { class: `badge ${tone}` }, words),
    html("small", {}, `seen ${ago((Date.now() - Date.parse(named.last_seen_time)) / 1000)}`));
}

// The masks are the three channels of one picture. The style sheet picks one out for each tile.
function landmarkFigure({ id, sightings, weights, thumbnail, masks }, named) {
  const tiles = Object.entries(SEGMENTATIONS).map(([kind, name]) =>
    html("div", { class: `mask ${kind}` },
      html("div", { class: "picture" },
        html("img", { src: thumbnail, alt: "" }), html("img", { src: masks, alt: `${name} mask` })),
      html("div", { class: "track" }, html("span", { class: "fill", style: { width: percent(weights[kind]) } })),
      html("figcaption", {}, name, html("br"), percent(weights[kind]))));
  return html("figure", { class: "landmark" },
    html("div", {}, html("img", { src: thumbnail, alt: "Thumbnail" }),
      html("figcaption", {}, html("b", {}, `#${id}`), html("br"), count(sightings, "sighting"))),
    tiles, named && namedLine(named));
}

function makeRenamer(map, place) {
  const code = html("code");
  const input = html("input", { placeholder: "Rename to…", "aria-label": "New name" });
  const copy = html("button", { type: "button" }, "Copy");
  const write = () => {
    code.textContent = command("wayfix maps rename", map, place, input.value || "NEW_NAME");
    copy.textContent = "Copy";
  };
  input.addEventListener("input", write);
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(code); // For copying by hand, should the browser refuse.
    await navigator.clipboard?.writeText(code.textContent).then(() => (copy.textContent = "Copied"), () => {});
  });
  write();
  return html("div", { class: "rename" }, input, code, copy);
}

// The same node is shown at every refresh, so that what is being typed stays.
let renamer = {};
function renamerOf(map, place) {
  if (renamer.map !== map || renamer.place !== place) renamer = { map, place, node: makeRenamer(map, place) };
  return renamer.node;
}

const heading = (noun, shown, total) =>
  html("h3", {}, shown < total ? `${shown} of ${count(total, noun)}` : count(shown, noun));

const gradeChip = (noun, letter, share) =>
  html("span", { class: `chip ${GRADES[letter]}` }, html("span", { class: "dot" }),
    `${noun} ${GRADES[letter]}`, share !== undefined && html("small", {}, `${percent(share)} of recent frames`));

// `strength` is absent for the unplaced shard. `named` are the map's named landmarks, and the one
// whose id is `chosenId` is shown above the views.
export function describePlace(map, summary, { views, landmarks }, strength, named, chosenId) {
  const figure = (landmark) => landmarkFigure(landmark, named.find(({ id }) => id === landmark.id));
  const chosen = landmarks.find(({ id }) => id === chosenId);
  return [
    html("div", { class: "title" }, html("b", {}, summary.name || "Unplaced"),
      strength && gradeChip("Fixes", strength.fixes, strength.fix_share),
      strength && gradeChip("Poses", strength.poses, strength.pose_share)),
    summary.views_stopped_matching && html("p", { class: "reason stale" },
      `Its views have stopped matching: they gave a fix for ${percent(summary.recent_match_share)} of the recent ` +
      "frames known to be here. Survey it again, or let robots refresh the map."),
    chosen ? html("div", { class: "chosen-landmark" }, figure(chosen)) : summary.name && renamerOf(map, summary.name),
    heading("view", views.length, summary.views),
    html("div", { class: "gallery" }, views.map(({ id, source }) => viewFigure(map, id, source, "lazy"))),
    heading("landmark", landmarks.length, summary.landmarks),
    hint(landmarks.length === 0 ? "Landmarks appear when a robot streams with learning on."
      : "Each with its three masks, and the weight that each mask has in recognising it."),
    html("div", { class: "gallery landmarks" }, landmarks.map(figure)),
  ];
}
