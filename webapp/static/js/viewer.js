// A photo with its berries' boxes, zoomed and moved by mouse, touch or keyboard. Its markup is surveys/viewer.html.
// Points and boxes are in the upright original's pixels, whatever the size of the picture that is shown.

const SVG = "http://www.w3.org/2000/svg";
const MAX_ZOOM = 16;
const ZOOM_STEP = 1.5;
const TAP_SLACK_PX = 10;
const FINGER_REACH_PX = 20; // a berry is often smaller than a fingertip
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewer extends EventTarget {
  /** An editor sets this to take over a drag: (point, event) => null, or { move(point), end(point), cancel() }. */
  grab = () => null;
  /** [{ box: [left, top, right, bottom], stage, selected }] */
  berries = [];
  zoom = 1;

  #pointers = new Map();
  #travelled = 0;
  #drag = null;

  constructor(root) {
    super();
    this.root = root;
    this.svg = root.querySelector(".viewer-stage");
    this.layer = root.querySelector(".viewer-boxes");
    ({ width: this.width, height: this.height } = this.svg.viewBox.baseVal);
    this.fit();

    this.svg.addEventListener("pointerdown", (event) => this.#press(event));
    this.svg.addEventListener("pointermove", (event) => this.#move(event));
    this.svg.addEventListener("pointerup", (event) => this.#release(event));
    this.svg.addEventListener("pointercancel", (event) => this.#release(event));
    this.svg.addEventListener("keydown", (event) => this.#key(event));
    this.svg.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    // One finger scrolls the page past a photo that fits; two always pinch.
    this.svg.addEventListener("touchmove", (event) => {
      if (event.cancelable && (event.touches.length > 1 || this.#drag)) event.preventDefault();
    }, { passive: false });
    root.querySelector("[data-zoom=in]").addEventListener("click", () => this.zoomBy(ZOOM_STEP));
    root.querySelector("[data-zoom=out]").addEventListener("click", () => this.zoomBy(1 / ZOOM_STEP));
    root.querySelector("[data-zoom=fit]").addEventListener("click", () => this.fit());
    for (const toggle of root.querySelectorAll("[data-stage]")) {
      toggle.addEventListener("change", () => root.classList.toggle(`hide-${toggle.dataset.stage}`, !toggle.checked));
    }
  }

  setBerries(berries) {
    this.berries = berries;
    const boxes = document.createDocumentFragment();
    for (const { box: [left, top, right, bottom], stage, selected } of berries) {
      const group = boxes.appendChild(document.createElementNS(SVG, "g"));
      group.setAttribute("class", `box ${stage}${selected ? " selected" : ""}`);
      // A dark line under the coloured one keeps it visible on sky and on leaves.
      for (let line = 0; line < 2; line++) {
        const rect = group.appendChild(document.createElementNS(SVG, "rect"));
        const shape = { x: left, y: top, width: right - left, height: bottom - top, rx: (right - left) / 8 };
        for (const [name, value] of Object.entries(shape)) rect.setAttribute(name, value);
      }
    }
    this.layer.replaceChildren(boxes);
  }

  /** The berry with the nearest centre among those whose box holds the point or is within `reach`, or undefined. */
  berryAt({ x, y }, reach = 0) {
    const distance = ({ box }) => Math.hypot((box[0] + box[2]) / 2 - x, (box[1] + box[3]) / 2 - y);
    return this.berries
      .filter(({ box }) => Math.max(box[0] - x, x - box[2], box[1] - y, y - box[3]) <= reach)
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  toPhoto({ clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
  }

  fit() {
    this.zoom = 1;
    this.centreOn({ x: this.width / 2, y: this.height / 2 });
  }

  /** Zoom, keeping `anchor` where it is on the screen. */
  zoomBy(factor, anchor = this.centre) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, MAX_ZOOM);
    const kept = before / this.zoom;
    this.centreOn({ x: anchor.x + (this.centre.x - anchor.x) * kept, y: anchor.y + (this.centre.y - anchor.y) * kept });
  }

  centreOn({ x, y }) {
    const [width, height] = [this.width / this.zoom, this.height / this.zoom];
    this.centre = { x: clamp(x, width / 2, this.width - width / 2), y: clamp(y, height / 2, this.height - height / 2) };
    this.svg.setAttribute("viewBox", `${this.centre.x - width / 2} ${this.centre.y - height / 2} ${width} ${height}`);
    this.root.classList.toggle("zoomed", this.zoom > 1);
  }

  #pan(screenX, screenY) {
    const scale = this.svg.getScreenCTM().a;
    this.centreOn({ x: this.centre.x - screenX / scale, y: this.centre.y - screenY / scale });
  }

  #press(event) {
    if (event.button !== 0) return;
    this.svg.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const alone = this.#pointers.size === 1;
    this.#travelled = alone ? 0 : Infinity;
    this.#drag?.cancel();
    this.#drag = alone ? this.grab(this.toPhoto(event), event) : null;
  }

  #move(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    this.#travelled += Math.hypot(dx, dy);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const gap = (finger) => Math.max(1, Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY));
      const middle = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
      this.#pan(dx / 2, dy / 2);
      this.zoomBy(gap(event) / gap(last), this.toPhoto(middle));
    } else if (this.#drag) this.#drag.move(this.toPhoto(event));
    else this.#pan(dx, dy);
  }

  #release(event) {
    if (!this.#pointers.delete(event.pointerId)) return;
    const point = this.toPhoto(event);
    const lifted = event.type === "pointerup";
    const tapped = lifted && this.#travelled < TAP_SLACK_PX;
    if (lifted && !tapped) this.#drag?.end(point);
    else this.#drag?.cancel();
    this.#drag = null;
    const reach = event.pointerType === "touch" ? FINGER_REACH_PX / this.svg.getScreenCTM().a : 0;
    if (tapped) this.dispatchEvent(new CustomEvent("tap", { detail: { point, reach } }));
  }

  #wheel(event) {
    if (this.zoom === 1 && event.deltaY > 0) return; // Nothing to zoom out of, so the page scrolls.
    event.preventDefault();
    this.zoomBy(ZOOM_STEP ** clamp(-event.deltaY / 120, -1, 1), this.toPhoto(event));
  }

  #key(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = this.svg.clientWidth / 8;
    if (event.key === "+" || event.key === "=") this.zoomBy(ZOOM_STEP);
    else if (event.key === "-") this.zoomBy(1 / ZOOM_STEP);
    else if (event.key === "0") this.fit();
    else if (event.key in ARROWS && this.zoom > 1) this.#pan(...ARROWS[event.key].map((sign) => sign * step));
    else return;
    event.preventDefault();
  }
}
