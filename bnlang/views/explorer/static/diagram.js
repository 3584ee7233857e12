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
  }

  /** Replace everything with a new revision, keeping the view and the selection. */
  draw({ revision, cards, links, bounds }) {
    this.revision = revision;
    this.cards = cards.map((outline) => this.#buildCard(outline));
    this.#links = new Links(links, this.cards);
    byId("world").replaceChildren(this.#links.element);
    for (const card of this.cards) byId("world").append(card.element);
    this.viewport.frame(bounds);
    this.select(this.find(this.selected?.name));
  }

  show(beliefs) {
    this.cards.forEach((card, index) => (card.belief = beliefs[index] ?? {}));
    this.#links.markCuts();
    this.#paint();
  }

  find(name) {
    return this.cards.find((card) => card.name === name) ?? null;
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
      if (target.matches("button:focus-visible")) this.viewport.reveal(card.box);
    });
    card.element.addEventListener("click", () => (this.viewport.isFar ? this.goTo(card) : select()));
    return card;
  }

  #paint() {
    const { viewport } = this;
    for (const card of this.cards) {
      if (viewport.shows(card.box, HALF_THE_LARGEST_CARD * viewport.scale)) card.paint(viewport.isFar ? "far" : "near");
    }
  }
}
