// Lets the wheel zoom an SVG drawing, a drag move it, and a double click show all of it again.

const MOST_ZOOM = 200;
const DRAG_PX = 4;

// `whole` is the viewBox that shows everything. At each change, `onLook` gets the length of a screen pixel.
export function makeMovable(node, whole, onLook) {
  let view = whole;
  const pixel = () => 1 / (node.getScreenCTM()?.a || 1);
  const look = (next) => {
    view = next;
    node.setAttribute("viewBox", `${view.x} ${view.y} ${view.width} ${view.height}`);
    onLook(pixel());
  };
  look(whole);
  new ResizeObserver(() => look(view)).observe(node);

  node.addEventListener("dblclick", () => look(whole));
  node.addEventListener("wheel", (event) => {
    const width = Math.max(view.width * 1.002 ** event.deltaY, whole.width / MOST_ZOOM);
    if (width >= whole.width) return look(whole);
    event.preventDefault();
    const factor = width / view.width;
    const { x, y } = new DOMPoint(event.x, event.y).matrixTransform(node.getScreenCTM().inverse());
    look({ x: x + factor * (view.x - x), y: y + factor * (view.y - y), width, height: factor * view.height });
  });

  let grip = null;
  node.addEventListener("dragstart", (event) => event.preventDefault());
  node.addEventListener("pointerdown", ({ x, y }) => (grip = { x, y, view }));
  node.addEventListener("pointermove", (event) => {
    if (!grip || event.buttons !== 1 || event.pointerType === "touch") return;
    const [right, down] = [event.x - grip.x, event.y - grip.y];
    if (Math.hypot(right, down) < DRAG_PX) return;
    node.setPointerCapture(event.pointerId); // So the drag does not end as a click on a place.
    look({ ...view, x: grip.view.x - right * pixel(), y: grip.view.y - down * pixel() });
  });
  node.addEventListener("lostpointercapture", () => (grip = null));
}
