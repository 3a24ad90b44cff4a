// Everything is built as nodes and text, never as markup, so no name can become any.

function fill(node, { style, ...attributes }, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  Object.assign(node.style, style);
  node.append(...children.flat().filter((child) => child));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Keeps each old child that does not differ, so that a refresh spoils no click, selection or typing.
export function show(parent, ...children) {
  const [old, fresh] = [[...parent.childNodes], children.flat().filter((child) => child)];
  const shown = fresh.map((node, index) => (old[index]?.isEqualNode(node) && !node.isConnected ? old[index] : node));
  for (const node of old) if (!shown.includes(node)) node.remove();
  shown.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

// On the plan, SVG's y runs down and the map's up.
export const pathThrough = (points) => `M${points.map(([x, y]) => `${x} ${-y}`).join("L")}`;

// What a mark holds is measured in screen pixels, at any zoom.
export const mark = ([x, y], ...children) =>
  svg("g", { transform: `translate(${x} ${-y})` }, svg("g", { class: "mark" }, ...children));

export const apiUrl = (path, query) => `api/${path}?${new URLSearchParams(query)}`;
export const pageUrl = (query) => `#${new URLSearchParams(query)}`;

export async function request(path, query = {}, options = {}) {
  // Spelt out from the origin, since fetch refuses an address that has a token in it.
  const url = new URL(apiUrl(path, query), location.origin + location.pathname);
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (...parts) => (await request(...parts)).json();

const STATUSES = {
  STATUS_LOCALIZED: ["Localized", "good"],
  STATUS_AMBIGUOUS: ["Ambiguous", "unsure"],
  STATUS_UNKNOWN_PLACE: ["Unknown place", "bad"],
  STATUS_FEATURELESS: ["Featureless", "unsure"],
  STATUS_NO_MODEL: ["No model", "unsure"],
  STATUS_BAD_FRAME: ["Bad frame", "bad"],
};
export const statusWords = (status) => STATUSES[status][0];
export const statusTone = (status) => STATUSES[status][1];

const CONDITIONS = {
  CONDITION_PRESENT: { words: "present", tone: "good" },
  CONDITION_MOVED: { words: "moved", tone: "unsure" },
  CONDITION_MISSING: { words: "missing", tone: "bad" },
};
export const conditionOf = (landmark) => CONDITIONS[landmark.condition];

const SILENT_S = 5;
export const isSilent = (robot) => robot.age_s > SILENT_S;
export const robotTone = (robot) => (isSilent(robot) ? "silent" : statusTone(robot.status));

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) =>
  `${Number(number).toLocaleString("en")} ${noun}${Number(number) === 1 ? "" : "s"}`;
export function ago(seconds) {
  const [length, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= each) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / length))} ${unit} ago`;
}
export const hint = (text) => html("p", { class: "hint" }, text);

export const viewFigure = (map, id, caption, loading = "eager") =>
  html("figure", {}, html("img", { loading, src: apiUrl("view", { map, id }), alt: "" }),
    html("figcaption", {}, caption));
