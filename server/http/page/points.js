// The structure's points from above. They are too many to be elements, so they go on a canvas.
import { html } from "./common.js";

// Relative to the camera. Outside these heights lie mostly floor and ceiling, which are drawn faintly.
const WALLS_M = [-0.6, 1.2];

export class PointLayer {
  node = html("canvas", { "aria-hidden": true });
  #points = new Float32Array();
  #screenFromPlan = null;

  // Each point is its x, its y, and its height above the camera.
  setPoints(points) {
    this.#points = points;
    this.node.dataset.points = points.length / 3;
    this.#draw();
  }

  look(screenFromPlan) {
    this.#screenFromPlan = screenFromPlan;
    this.#draw();
  }

  #draw() {
    if (!this.#screenFromPlan) return;
    const { left, top, width, height } = this.node.getBoundingClientRect();
    Object.assign(this.node, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = this.node.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.fillStyle = getComputedStyle(this.node).color;
    const { a: pixelsPerMetre, e, f } = this.#screenFromPlan;
    const side = Math.min(2.5, Math.max(1, 0.03 * pixelsPerMetre));
    const points = this.#points;
    for (let i = 0; i < points.length; i += 3) {
      context.globalAlpha = points[i + 2] > WALLS_M[0] && points[i + 2] < WALLS_M[1] ? 0.3 : 0.05;
      context.fillRect(e - left + pixelsPerMetre * points[i] - side / 2,
        f - top - pixelsPerMetre * points[i + 1] - side / 2, side, side);
    }
  }
}
