// One variable or decision on the diagram.

import { element } from "./dom.js";

const TAGS = { given: "observed", do: "set", fixed: "in the file" };

export class Card {
  /** The latest from the server: see beliefs.py. It is painted only when the card is in view. */
  belief = {};
  #painted = { near: null, far: null };
  #heading;
  #tag = element("span", { className: "tag" });
  #sketch = element("div", { className: "sketch" });
  #body = null;
  #rows = [];
  #histogram = null;
  #field = null;
  #note = element("p", { className: "note" });

  /** `actions` has choose(card, state) for a click, and enter(card, text) for a typed value. */
  constructor(outline, actions) {
    Object.assign(this, outline, { actions });
    const name = element("span", { className: "name" }, this.name);
    const title = [this.name, this.description].filter(Boolean).join(": ");
    this.#heading = element("button", { className: "heading", tabIndex: -1, title }, name, this.#tag);
    this.element = element("div", { role: "group", ariaLabel: this.name }, this.#heading, this.#sketch);
    this.element.classList.add("card", this.kind);
    const { x, y, width, height } = this.box;
    Object.assign(this.element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  }

  get middle() {
    return [this.box.x + this.box.width / 2, this.box.y + this.box.height / 2];
  }

  /** What the keyboard can reach, from the top down. */
  get controls() {
    return [...this.element.querySelectorAll("button, input")];
  }

  /** The whole diagram is one stop for Tab, and this makes it this card. */
  set isTabStop(isStop) {
    this.#heading.tabIndex = isStop ? 0 : -1;
  }

  focus() {
    this.#heading.focus({ preventScroll: true });
  }

  paint(distance) {
    if (this.#painted[distance] === this.belief) return;
    this.#painted[distance] = this.belief;
    const { role, bars = [] } = this.belief;
    for (const name of Object.keys(TAGS)) this.element.classList.toggle(name, name === role);
    if (distance === "far") this.#sketch.style.clipPath = silhouette(bars, this.kind === "histogram");
    else this.#paintBody();
  }

  #paintBody() {
    this.#body ??= this.element.appendChild(this.#buildBody());
    const { role, value, bars = [], note = "" } = this.belief;
    this.#tag.textContent = this.kind === "decision" ? "decision" : (TAGS[role] ?? "");
    this.#note.textContent = this.#note.title = note;
    this.#rows.forEach((row, index) => this.#paintRow(row, index));
    if (this.#histogram) this.#histogram.style.clipPath = silhouette(bars, true);
    if (this.#field) {
      // Answers arrive while people type, so only a new value replaces what is in the field.
      if (this.#field.defaultValue !== (value ?? "")) this.#field.value = this.#field.defaultValue = value ?? "";
      this.#field.readOnly = role === "fixed";
    }
  }

  #paintRow({ row, bar, figure }, index) {
    const { value, bars = [], labels = [], errors = [] } = this.belief;
    const [state, isDecision] = [this.states[index], this.kind === "decision"];
    bar.style.width = `${100 * (bars[index] ?? 0)}%`;
    figure.textContent = labels[index] ?? "–";
    row.classList.toggle("chosen", state === value);
    row.classList.toggle("impossible", bars[index] === 0 && !isDecision);
    if (isDecision) return;
    row.ariaPressed = String(state === value);
    const error = errors[index] ? ` ± ${errors[index].toPrecision(2)}` : "";
    row.title = index in bars ? `${state}: ${Number(bars[index].toPrecision(6))}${error}` : state;
  }

  #buildBody() {
    const body = element("div", { className: "body" });
    if (this.kind === "histogram") this.#histogram = body.appendChild(element("div", { className: "columns" }));
    else this.#rows = this.states.map((state) => this.#buildRow(state));
    body.append(...this.#rows.map(({ row }) => row));
    if (this.has_note) body.append(this.#note);
    if (this.kind === "histogram" || this.kind === "real") body.append(...this.#buildField());
    if (this.gate) body.append(element("p", { className: "note", title: this.gate }, this.gate));
    return body;
  }

  #buildRow(state) {
    const [bar, figure] = [element("span", { className: "bar" }), element("span", { className: "figure" })];
    const cells = [
      element("span", { className: "state" }, state),
      element("span", { className: "track" }, bar),
      figure,
    ];
    const onclick = () => this.actions.choose(this, state);
    const row =
      this.kind === "decision"
        ? element("div", { className: "row", title: state }, ...cells)
        : element("button", { className: "row", tabIndex: -1, onclick }, ...cells);
    return { row, bar, figure };
  }

  #buildField() {
    const options = this.states.map((value) => element("option", { value }));
    const suggestions = element("datalist", { id: crypto.randomUUID() }, ...options);
    this.#field = element("input", {
      tabIndex: -1,
      ariaLabel: `Value of ${this.name}`,
      placeholder: this.kind === "real" ? "type a value" : "type a state",
      onchange: () => this.actions.enter(this, this.#field.value),
    });
    if (options.length) this.#field.setAttribute("list", suggestions.id);
    return [this.#field, suggestions];
  }
}

/** A clip path shaped like the bars: upright for a histogram, or else lying as rows do. */
function silhouette(bars, upright) {
  const point = (along, length) => {
    const [position, size] = [(100 * along) / bars.length, 100 * length];
    return upright ? `${position}% ${100 - size}%` : `${size}% ${position}%`;
  };
  const corners = bars.flatMap((bar, i) => [point(i, 0), point(i, bar), point(i + 0.8, bar), point(i + 0.8, 0)]);
  return `polygon(${corners.join(",") || "0 0"})`;
}
