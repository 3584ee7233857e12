// Pan and zoom. A point of the diagram at (x, y) is on the stage at (x * scale + left, y * scale + top).

const MARGINS = { width: 48, height: 96 };
const LARGEST_FIT = 1.4;
const LARGEST_SCALE = 4;
const LEAST_READABLE_SCALE = 0.28;
const LEAST_COMFORTABLE_SCALE = 0.6;
const LEAST_DRAG = 5;

export class Viewport {
  scale = 1;
  left = 0;
  top = 0;
  /** Until the user moves it, the view follows the size of the window and of the diagram. */
  #isFitted = true;
  #bounds = { x: 0, y: 0, width: 1, height: 1 };
  #size;

  constructor(stage, world, onMove) {
    Object.assign(this, { stage, world, onMove });
    this.#size = stage.getBoundingClientRect();
    new ResizeObserver(() => {
      this.#size = stage.getBoundingClientRect();
      this.frame(this.#bounds);
    }).observe(stage);
    stage.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
    stage.addEventListener("pointerdown", (event) => this.#startDrag(event));
  }

  get isFar() {
    return this.scale < LEAST_READABLE_SCALE;
  }

  get isDragging() {
    return this.stage.classList.contains("dragging");
  }

  frame(bounds) {
    this.#bounds = bounds;
    if (this.#isFitted) this.fit();
    else this.pan(0, 0);
  }

  fit() {
    this.#centre(this.#bounds, this.#fittingScale());
    this.#isFitted = true;
  }

  pan(across, down) {
    this.#move(this.scale, this.left + across, this.top + down);
  }

  /** The point (x, y) of the stage stays where it is. */
  zoom(factor, x = this.#size.width / 2, y = this.#size.height / 2) {
    const scale = Math.min(Math.max(this.scale * factor, this.#fittingScale() / 2), LARGEST_SCALE);
    const ratio = scale / this.scale;
    this.#move(scale, x - (x - this.left) * ratio, y - (y - this.top) * ratio);
  }

  /** Bring a box into view, large enough to read. */
  reveal(box) {
    if (this.scale < LEAST_COMFORTABLE_SCALE) this.#centre(box, 1);
    else if (!this.shows(box, (-Math.max(box.width, box.height) * this.scale) / 2)) this.#centre(box, this.scale);
  }

  /** Whether the middle of a box is on the stage, or within `slack` pixels of it. */
  shows(box, slack) {
    const x = (box.x + box.width / 2) * this.scale + this.left;
    const y = (box.y + box.height / 2) * this.scale + this.top;
    return x > -slack && y > -slack && x < this.#size.width + slack && y < this.#size.height + slack;
  }

  /** The point of the diagram that is under the pointer. */
  pointOf({ clientX, clientY }) {
    return [(clientX - this.#size.x - this.left) / this.scale, (clientY - this.#size.y - this.top) / this.scale];
  }

  #fittingScale() {
    const ratio = (side) => Math.max(this.#size[side] - MARGINS[side], 1) / this.#bounds[side];
    return Math.min(ratio("width"), ratio("height"), LARGEST_FIT);
  }

  #centre({ x, y, width, height }, scale) {
    this.#move(scale, this.#size.width / 2 - (x + width / 2) * scale, this.#size.height / 2 - (y + height / 2) * scale);
  }

  #move(scale, left, top) {
    Object.assign(this, { scale, left, top });
    this.#isFitted = false;
    this.world.style.transform = `translate(${left}px, ${top}px) scale(${scale})`;
    this.stage.classList.toggle("far", this.isFar);
    // From afar, lines keep their width on the screen. Changing this restyles every card, so it goes in steps.
    this.world.style.setProperty("--pixel", `${this.isFar ? 2 ** Math.round(-Math.log2(scale)) : 1}px`);
    this.onMove();
  }

  #turnWheel(event) {
    event.preventDefault();
    // A pinch on a trackpad arrives as a wheel with Ctrl, in much smaller steps.
    const steps = event.deltaY * (event.ctrlKey ? 5 : 1) * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    this.zoom(Math.exp(-steps / 500), event.clientX - this.#size.x, event.clientY - this.#size.y);
  }

  #startDrag(start) {
    if (start.button !== 0 || !start.isPrimary || start.target.matches("input")) return;
    const [left, top] = [this.left, this.top];
    const drag = new AbortController();
    const follow = (event) => {
      const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
      if (!event.isPrimary || (Math.hypot(across, down) < LEAST_DRAG && !this.isDragging)) return;
      this.stage.setPointerCapture(event.pointerId); // The click that ends a drag then reaches no state.
      this.stage.classList.add("dragging");
      this.#move(this.scale, left + across, top + down);
    };
    const finish = () => {
      drag.abort();
      setTimeout(() => this.stage.classList.remove("dragging")); // After the click that ends the drag.
    };
    addEventListener("pointermove", follow, { signal: drag.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, finish, { signal: drag.signal });
  }
}
