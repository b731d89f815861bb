// Pan and zoom. The drawing scrolls natively, so scroll bars, a finger and the keyboard's focus all move it.

import { html } from "../elements.js";

const LARGEST_SCALE = 2;
const SMALLEST_SCALE = 0.25;
// Below this the smallest text is under 11 px.
const READABLE_SCALE = 0.92;
const DRAG_PX = 4;

const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

export class Viewport {
  scale = 1;
  #size = { width: 1, height: 1 };

  constructor(drawing, onChange) {
    this.drawing = drawing;
    this.sheet = html("div", { class: "sheet" }, drawing);
    this.element = html("div", { class: "viewport", tabindex: -1 }, this.sheet);
    this.onChange = onChange;
    this.element.addEventListener("scroll", onChange);
    new ResizeObserver(onChange).observe(this.element);
    this.#panByDragging();
    this.#zoomByGestures();
  }

  resize({ width, height }) {
    this.#size = { width, height };
    this.element.style.setProperty("--drawing-height", `${height}px`);
    this.#setScale(this.scale);
  }

  /** The part of the drawing that is in view. */
  get visible() {
    const [frame, sheet] = [this.element, this.sheet].map((each) => each.getBoundingClientRect());
    const [width, height] = [this.element.clientWidth / this.scale, this.element.clientHeight / this.scale];
    const [left, top] = [(frame.left - sheet.left) / this.scale, (frame.top - sheet.top) / this.scale];
    return { x: left + width / 2, y: top + height / 2, width, height };
  }

  get hasAddedRoom() {
    return this.sheet.style.margin !== "";
  }

  /** Puts a point of the drawing at the top left corner. Only with `addsRoom` can that lie beyond the drawing's ends. */
  panTo(x, y, addsRoom) {
    const [left, top] = [x * this.scale, y * this.scale];
    if (addsRoom) {
      const right = left + this.element.clientWidth - this.sheet.offsetWidth;
      const bottom = top + this.element.clientHeight - this.sheet.offsetHeight;
      this.sheet.style.margin = [-top, right, bottom, -left].map((room) => `${Math.max(0, room)}px`).join(" ");
    }
    this.element.scrollTo(left, top);
  }

  /** Keeps the point `at` of the screen still, or else the centre. */
  zoomBy(factor, at) {
    const frame = this.element.getBoundingClientRect();
    const { x, y } = at ?? { x: frame.left + frame.width / 2, y: frame.top + frame.height / 2 };
    const [before, old] = [this.sheet.getBoundingClientRect(), this.scale];
    this.#setScale(clamp(old * factor, Math.min(SMALLEST_SCALE, this.#fitting(this.#size)), LARGEST_SCALE));
    const [after, grown] = [this.sheet.getBoundingClientRect(), this.scale / old];
    this.element.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }

  fit() {
    this.#setScale(Math.min(1, this.#fitting(this.#size)));
  }

  /** Shows as much of `area` as stays readable, and in any case `core`. Both have a centre and a size. */
  frame(area, core) {
    this.#setScale(clamp(this.#fitting(area), READABLE_SCALE, 1));
    const view = this.visible;
    const shift = (axis, length) => {
      const slack = Math.max(0, view[length] - core[length]) / 2;
      const centre = area[length] > view[length] ? core[axis] : area[axis];
      return clamp(centre, core[axis] - slack, core[axis] + slack) - view[axis];
    };
    this.element.scrollBy(shift("x", "width") * this.scale, shift("y", "height") * this.scale);
  }

  #fitting({ width, height }) {
    // Scroll bars go away once everything fits, so they take no room here.
    return Math.min((this.element.offsetWidth - 1) / width, (this.element.offsetHeight - 1) / height);
  }

  #setScale(scale) {
    this.scale = scale;
    const { width, height } = this.#size;
    Object.assign(this.sheet.style, { width: `${width * scale}px`, height: `${height * scale}px`, margin: "" });
    Object.assign(this.drawing.style, { width: `${width}px`, height: `${height}px`, scale });
    // Edges keep their width on the screen, so the shape of a big graph stays visible.
    this.drawing.firstChild.style.setProperty("--line-width", `${Math.max(1, 0.6 / scale)}px`);
    this.drawing.classList.toggle("far", scale < SMALLEST_SCALE);
    this.onChange();
  }

  #panByDragging() {
    const element = this.element;
    let grip = null;
    element.addEventListener("dragstart", (event) => event.preventDefault());
    element.addEventListener("pointerdown", (event) => {
      const isOnScrollBar = event.target === element && (event.offsetX > element.clientWidth || event.offsetY > element.clientHeight);
      const isDrag = event.pointerType === "mouse" && event.button === 0 && !isOnScrollBar;
      grip = isDrag ? { x: event.x, y: event.y, left: element.scrollLeft, top: element.scrollTop } : null;
    });
    element.addEventListener("pointermove", (event) => {
      if (!(event.buttons & 1)) grip = null;
      if (!grip) return;
      // The capture also keeps the end of a drag from counting as a click on the link where it began.
      if (Math.hypot(event.x - grip.x, event.y - grip.y) > DRAG_PX) element.setPointerCapture(event.pointerId);
      if (element.hasPointerCapture(event.pointerId)) element.scrollTo(grip.left + grip.x - event.x, grip.top + grip.y - event.y);
    });
  }

  #zoomByGestures() {
    const listen = (name, listener) => this.element.addEventListener(name, listener, { passive: false });
    // A pinch on a trackpad arrives as the wheel with Ctrl.
    listen("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(clamp(-event.deltaY, -25, 25) / 100), event);
    });
    // From so far away no text shows, so a click must not follow a link that the reader cannot see.
    this.drawing.addEventListener("click", (event) => {
      if (this.scale >= SMALLEST_SCALE || !event.detail) return;
      event.preventDefault();
      event.stopPropagation();
      this.zoomBy(1 / this.scale, event);
    }, { capture: true });
    let spread = 0;
    const pinch = (event) => {
      if (event.touches.length !== 2) return;
      if (event.cancelable) event.preventDefault();
      const [[a, b], before] = [event.touches, spread];
      spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      const middle = { x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2 };
      if (event.type === "touchmove" && before) this.zoomBy(spread / before, middle);
    };
    listen("touchstart", pinch);
    listen("touchmove", pinch);
  }
}
