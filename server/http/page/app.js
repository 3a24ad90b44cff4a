// Chooses what to show from the address's fragment, and keeps it fresh while the page is visible.
import { ask, count, hint, html, pageUrl, show, statusTone, statusWords } from "./common.js";
import { describeFrame } from "./frame.js";
import { describePlace } from "./place.js";
import { Plan } from "./plan.js";

const ROBOTS_MS = 400;
const MAP_MS = 3000;
const SILENT_S = 5;
const PHOTOGRAPH_SIDE = 1280;

const node = (id) => document.getElementById(id);
const wanted = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const state = { map: null, description: null, plan: null, planKey: null, mapDue: 0, photograph: null };

function places() {
  const { places: placed, unplaced_landmarks: landmarks } = state.description;
  return landmarks > 0 ? [...placed, { name: "", views: 0, landmarks }] : placed;
}

function entry(query, classes, ...children) {
  return html("li", {}, html("a", { href: pageUrl({ map: state.map, ...query }),
    class: Object.keys(classes).filter((name) => classes[name]).join(" ") }, children));
}

function showLists(robots, chosenRobot, chosenPlace) {
  const none = (text) => html("li", { class: "hint" }, text);
  show(node("robots"), robots.length === 0 ? none("None is streaming") : robots.map((robot) =>
    entry({ robot: robot.name }, { chosen: robot.name === chosenRobot },
      html("span", { class: `dot ${robot.age_s > SILENT_S ? "hint" : statusTone(robot.status)}` }),
      html("span", { class: "name" }, robot.name),
      html("small", {}, robot.age_s > SILENT_S ? "silent"
        : robot.status === "STATUS_LOCALIZED" ? robot.place : statusWords(robot.status)))));
  show(node("places"), places().length === 0 ? none("None yet") : places().map((place) =>
    entry({ place: place.name }, { chosen: place.name === chosenPlace, stale: place.views_stopped_matching },
      html("span", { class: "name" }, place.name || "Unplaced"),
      html("small", {}, place.views_stopped_matching ? "not matching" : count(place.landmarks, "landmark")))));
}

async function refreshMap() {
  const names = await ask("maps");
  state.map = names.includes(wanted().map) ? wanted().map : names[0];
  show(node("maps"), names.map((name) => html("option", { value: name }, name)));
  if (state.map === undefined) return;
  const { map } = state;
  node("maps").value = map;
  state.description = await ask("map", { map });
  const { summary, layout_version } = state.description;
  node("totals").textContent = [count(summary.places, "place"), count(summary.views, "view"),
    count(summary.landmarks, "landmark"),
    summary.model_version === "0" ? "no model" : `model ${summary.model_version}`,
    summary.training && "training"].filter((text) => text).join(" · ");

  const planKey = JSON.stringify([map, layout_version, summary.model_version]);
  if (planKey !== state.planKey) {
    state.plan = new Plan(map, await ask("plan", { map }));
    state.planKey = planKey;
    node("plan").replaceChildren(state.plan.node);
  }
  const place = places().find(({ name }) => name === wanted().place);
  state.place = place && describePlace.bind(null, map, place, await ask("place", { map, place: place.name }));
}

async function refresh() {
  if (Date.now() >= state.mapDue) {
    state.mapDue = Date.now() + MAP_MS;
    await refreshMap();
  }
  const { map } = state;
  if (map === undefined) {
    for (const id of ["plan", "robots", "places", "totals"]) show(node(id));
    state.planKey = null;
    show(node("detail"), hint("No maps yet. Make one with: wayfix train MAP RECORDING"));
    return;
  }
  const photograph = "photograph" in wanted() && state.photograph;
  const name = state.place || photograph ? "" : (wanted().robot ?? state.firstRobot ?? "");
  const robots = await ask("robots", { map, robot: name });
  state.firstRobot = robots.find((robot) => robot.age_s <= SILENT_S)?.name ?? robots[0]?.name;
  const frame = robots.find((robot) => robot.name === name)?.frame;

  showLists(robots, name, wanted().place);
  state.plan.update(robots, photograph ? photograph.frame.result.place : wanted().place);
  const detail = state.place ? state.place()
    : photograph ? describeFrame(map, photograph.name, photograph.frame)
    : frame ? describeFrame(map, name, frame)
    : [hint(name ? `Waiting for a frame from ${name}.` : "Choose a place, or drop a photograph.")];
  // Pictures are decoded first, or the panel would flicker.
  const pictures = detail.flatMap((part) => (part ? [...part.querySelectorAll("img")] : []));
  if (frame) await Promise.allSettled(pictures.map((picture) => picture.decode()));
  show(node("detail"), detail);
  node("trouble").textContent = state.description.summary.problem;
}

async function keepFresh() {
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    node("trouble").textContent = error instanceof TypeError ? "The server does not answer" : error.message;
    state.mapDue = 0;
  }
  setTimeout(keepFresh, ROBOTS_MS);
}

// The browser reads any format that it knows, and turns the picture as its EXIF says. A file that
// it cannot read goes as it is, for the server to say what is wrong.
async function asJpeg(file) {
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (!bitmap) return file;
  const scale = Math.min(1, PHOTOGRAPH_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(scale * bitmap.width), Math.ceil(scale * bitmap.height));
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}

async function localize(file) {
  const { map } = state;
  if (!file || !map) return;
  try {
    const frame = await ask("localize", { map }, { method: "POST", body: await asJpeg(file) });
    state.photograph = { name: file.name, frame };
    location.hash = pageUrl({ map, photograph: "" });
  } catch (error) {
    alert(`${file.name} was refused: ${error.message}`);
  }
}

addEventListener("hashchange", () => (state.mapDue = 0));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  localize(event.dataTransfer.files[0]);
});
node("photograph").addEventListener("change", (event) => localize(event.target.files[0]));
node("maps").addEventListener("change", (event) => (location.hash = pageUrl({ map: event.target.value })));
keepFresh();
