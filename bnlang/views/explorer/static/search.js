// Finding a variable by part of its name or description.

import { byId, element } from "./dom.js";

const MOST_MATCHES = 12;

export function setUpSearch(diagram) {
  const [field, list] = [byId("search"), byId("matches")];
  let matches = [];
  let current = 0;

  function show() {
    const options = matches.slice(0, MOST_MATCHES).map(option);
    const more = matches.length - options.length;
    const footnote = more ? `and ${more} more` : options.length ? "" : "Nothing matches";
    list.replaceChildren(...options, ...(footnote ? [element("li", { className: "quiet" }, footnote)] : []));
    list.hidden = !field.value.trim() || document.activeElement !== field;
    field.ariaExpanded = String(!list.hidden);
    field.setAttribute("aria-activedescendant", `match-${current}`);
  }

  function option(card, index) {
    const properties = { id: `match-${index}`, role: "option", ariaSelected: String(index === current) };
    const item = element("li", properties, card.name, " ", element("small", {}, card.description));
    item.onmousedown = (event) => {
      event.preventDefault();
      open(card);
    };
    return item;
  }

  function open(card) {
    field.value = "";
    field.blur();
    diagram.goTo(card);
  }

  field.onblur = show;
  field.oninput = field.onfocus = () => {
    [matches, current] = [matching(diagram.cards, field.value), 0];
    show();
  };
  field.onkeydown = (event) => {
    const shown = Math.min(matches.length, MOST_MATCHES);
    const step = { ArrowDown: 1, ArrowUp: shown - 1 }[event.key];
    if (event.key === "Escape") open(diagram.selected);
    else if (event.key === "Enter" && shown) open(matches[current]);
    else if (step !== undefined && shown) current = (current + step) % shown;
    else return;
    event.preventDefault();
    show();
  };
}

/** Cards that hold every word typed, with the closest names first. */
function matching(cards, text) {
  const fold = (words) => words.normalize("NFC").toLowerCase();
  const wanted = fold(text.trim());
  const words = wanted.split(/\s+/);
  const closeness = ({ name }) => (fold(name) === wanted) + fold(name).startsWith(wanted) + fold(name).includes(wanted);
  return cards
    .filter(({ name, description }) => words.every((word) => fold(`${name} ${description}`).includes(word)))
    .sort((one, other) => closeness(other) - closeness(one));
}
