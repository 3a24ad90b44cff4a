// Chooses what to show from the address's fragment, and keeps it fresh while the page is visible.
import {
  ago, ask, conditionOf, count, hint, html, isSilent, pageUrl, request, robotTone, show, statusWords,
} from "./common.js";
import { describeFrame, frameTitle } from "./frame.js";
import { describePlace } from "./place.js";
import { Plan } from "./plan.js";
import { describeLosses } from "./trail.js";

const ROBOTS_MS = 400;
const MAP_MS = 3000;
const PHOTOGRAPH_SIDE = 1280;

const node = (id) => document.getElementById(id);
const wanted = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const state = {
  map: null, description: null, strength: null, plan: null, planKey: null, mapDue: 0,
  place: null, photograph: null, followed: null, wake: () => {},
};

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
      html("span", { class: `dot ${robotTone(robot)}` }),
      html("span", { class: "name" }, robot.name),
      html("small", {}, isSilent(robot) ? "silent"
        : robot.status === "STATUS_LOCALIZED" ? robot.place : statusWords(robot.status)))));
  show(node("places"), places().length === 0 ? none("None yet") : places().map((place) =>
    entry({ place: place.name }, { chosen: place.name === chosenPlace, stale: place.views_stopped_matching },
      html("span", { class: "name" }, place.name || "Unplaced"),
      html("small", {}, place.views_stopped_matching ? "not matching"
        : place.landmarks > 0 ? count(place.landmarks, "landmark") : count(place.views, "view")))));
  const named = state.description.named_landmarks;
  node("named").parentNode.hidden = named.length === 0;
  show(node("named"), named.map((landmark) =>
    entry({ place: landmark.place, landmark: landmark.id }, { chosen: landmark.id === wanted().landmark },
      html("span", { class: `dot diamond ${conditionOf(landmark).tone}` }),
      html("span", { class: "name" }, landmark.name), html("small", {}, conditionOf(landmark).words))));
}

function describeRobot(name, robot) {
  if (!robot) return [hint(name ? `Waiting for a frame from ${name}.` : "Choose a place, or drop a photograph.")];
  const [remark, losses] = [isSilent(robot) && ago(robot.age_s), describeLosses(robot.losses)];
  if (robot.frame) return describeFrame(state.map, name, robot.frame, remark, losses);
  return [frameTitle(name, robot, remark), hint("Its next frame will show here."), ...losses];
}

const describePhotograph = ({ map, name, frame, refusal }) =>
  frame ? describeFrame(map, name, frame) : [hint(`${name} was refused: ${refusal}`)];

const describeChosenPlace = ({ summary, contents }) =>
  describePlace(state.map, summary, contents, state.strength.places.find(({ name }) => name === summary.name),
    state.description.named_landmarks, wanted().landmark);

// The rest of the page does not wait for them.
function loadPoints(plan) {
  request("points", { map: plan.map }).then((response) => response.arrayBuffer())
    .then((bytes) => plan.points.setPoints(new Float32Array(bytes)), (error) => (plan.trouble = error.message));
}

function showStrength() {
  if (state.strength) state.plan.showStrength(state.strength, node("colouring").elements.measure.value);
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
    node("drawing").replaceChildren(...state.plan.nodes);
    node("plan").classList.toggle("metric", Boolean(state.plan.metric));
    node("plan").parentNode.classList.toggle("wide", Boolean(state.plan.wide));
    loadPoints(state.plan);
  }
  state.strength = await ask("strength", { map });
  showStrength();
  state.plan.showLandmarks(state.description.named_landmarks);
  const place = places().find(({ name }) => name === wanted().place);
  state.place = place && { summary: place, contents: await ask("place", { map, place: place.name }) };
}

async function refresh() {
  if (Date.now() >= state.mapDue) {
    state.mapDue = Date.now() + MAP_MS;
    await refreshMap();
  }
  const { map } = state;
  if (map === undefined) {
    for (const id of ["drawing", "robots", "places", "named", "totals"]) show(node(id));
    state.planKey = null;
    node("trouble").textContent = "";
    show(node("detail"), hint("No maps yet. Make one with: wayfix train MAP RECORDING"));
    return;
  }
  const photograph = "photograph" in wanted() && state.photograph?.map === map && state.photograph;
  const name = state.place || photograph ? "" : (wanted().robot ?? state.followed ?? "");
  const robots = await ask("robots", { map, robot: name });
  const robot = robots.find((each) => each.name === name);
  // Until someone chooses, the page follows one robot for as long as it sends.
  if (!robot || isSilent(robot)) state.followed = (robots.find((each) => !isSilent(each)) ?? robots[0])?.name;

  const detail = state.place ? describeChosenPlace(state.place)
    : photograph ? describePhotograph(photograph)
    : describeRobot(name, robot);
  // A frame's pictures are decoded first, or the panel would flicker.
  const pictures = robot ? detail.flatMap((part) => (part ? [...part.querySelectorAll("img")] : [])) : [];
  await Promise.allSettled(pictures.map((picture) => picture.decode()));
  showLists(robots, name, state.place?.summary.name);
  state.plan.showRobots(robots, { place: state.place?.summary.name, robot, photograph: photograph || undefined });
  show(node("detail"), detail);
  node("trouble").textContent = state.description.summary.problem || (state.plan.trouble ?? "");
}

async function keepFresh() {
  for (;;) {
    const woken = new Promise((resolve) => (state.wake = resolve));
    try {
      if (!document.hidden) await refresh();
    } catch (error) {
      node("trouble").textContent = error instanceof TypeError ? "The server does not answer" : error.message;
      state.mapDue = 0;
    }
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, ROBOTS_MS))]);
  }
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

const asDataUrl = (blob) => new Promise((resolve) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result);
  reader.readAsDataURL(blob);
});

async function localize(file) {
  const { map } = state;
  if (!file || !map) return;
  const body = await asJpeg(file);
  const answer = await ask("localize", { map }, { method: "POST", body })
    .then((frame) => ({ frame }), (error) => ({ refusal: error.message }));
  // The server's copy is grey.
  if (answer.frame?.picture && body !== file) answer.frame.picture = await asDataUrl(body);
  state.photograph = { map, name: file.name, ...answer };
  location.hash = pageUrl({ map, photograph: "" });
}

addEventListener("hashchange", () => {
  state.mapDue = 0;
  state.wake();
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  localize(event.dataTransfer.files[0]);
});
node("photograph").addEventListener("change", (event) => localize(event.target.files[0]));
node("colouring").addEventListener("change", showStrength);
node("maps").addEventListener("change", (event) => (location.hash = pageUrl({ map: event.target.value })));
keepFresh();
