// The cards and links on the stage, and which card is selected.

import { Card } from "./card.js";
import { byId } from "./dom.js";
import { Links } from "./links.js";
import { Viewport } from "./viewport.js";

const HALF_THE_LARGEST_CARD = 300;

export class Diagram {
  revision = null;
  cards = [];
  selected = null;
  #links = new Links([], []);

  /** `actions` has select(card), and what a Card needs. */
  constructor(actions) {
    this.actions = actions;
    this.viewport = new Viewport(byId("stage"), byId("world"), () => this.#paint());
    byId("stage").addEventListener("click", (event) => this.#approach(event));
  }

  /** Replace everything with a new revision, keeping the view and the selection. */
  draw({ revision, cards, links, bounds }) {
    const hadFocus = byId("world").contains(document.activeElement);
    this.revision = revision;
    this.cards = cards.map((outline) => this.#buildCard(outline));
    this.#links = new Links(links, this.cards);
    byId("world").replaceChildren(this.#links.element);
    for (const card of this.cards) byId("world").append(card.element);
    this.viewport.frame(bounds);
    this.select(this.find(this.selected?.name));
    if (hadFocus) this.selected?.focus();
  }

  show(beliefs) {
    this.cards.forEach((card, index) => (card.belief = beliefs[index] ?? {}));
    this.#links.markCuts();
    this.#paint();
  }

  find(name) {
    return this.cards.find((card) => card.name === name) ?? null;
  }

  /** The card at the least finite distance, by some measure. */
  nearest(distanceOf) {
    let [nearest, least] = [null, Infinity];
    for (const card of this.cards) {
      const distance = distanceOf(card);
      if (distance < least) [nearest, least] = [card, distance];
    }
    return nearest;
  }

  select(card) {
    this.selected?.element.classList.remove("selected");
    this.selected = card;
    card?.element.classList.add("selected");
    for (const other of this.cards) other.isTabStop = other === (card ?? this.cards[0]);
    this.#links.highlight(card);
    this.actions.select(card);
  }

  goTo(card) {
    if (!card) return;
    this.viewport.reveal(card.box);
    card.focus();
  }

  #buildCard(outline) {
    const card = new Card(outline, this.actions);
    const select = () => card === this.selected || this.select(card);
    card.element.addEventListener("focusin", ({ target }) => {
      select();
      if (target.matches("button:focus-visible") && !this.viewport.shows(card.box, 0)) this.viewport.reveal(card.box);
    });
    card.element.addEventListener("click", select);
    return card;
  }

  /** From afar a card may be too small to hit, so a click goes to the nearest. */
  #approach(event) {
    if (!this.viewport.isFar || this.viewport.isDragging) return;
    const [x, y] = this.viewport.pointOf(event);
    this.goTo(this.nearest(({ middle }) => Math.hypot(middle[0] - x, middle[1] - y)));
  }

  #paint() {
    const { viewport } = this;
    for (const card of this.cards) {
      if (viewport.shows(card.box, HALF_THE_LARGEST_CARD * viewport.scale)) card.paint(viewport.isFar ? "far" : "near");
    }
  }
}
