// The side panel's account of the selected card: its distribution as written, its parents and its children.

import { byId, fillList, linkButton } from "./dom.js";
import { request } from "./server.js";

export async function showSelection(card, diagram) {
  const definition = card && (await request("definition", { parameters: { name: card.name } }));
  if (card !== diagram.selected) return;
  byId("no-selection").hidden = card !== null;
  byId("selection").hidden = card === null;
  byId("explain").hidden = card === null || card.kind === "decision" || card.kind === "real";
  if (card === null) return;
  byId("selected-name").textContent = card.name;
  byId("description").textContent = card.description;
  byId("place").textContent = definition.place;
  byId("definition").textContent = definition.text ?? definition.error;
  byId("definition").classList.toggle("wrapped", !definition.text?.includes("\n"));
  fillList(byId("relatives"), relatives(card, diagram));
}

function relatives(card, diagram) {
  const children = diagram.cards.filter(({ parents }) => parents.includes(card.name)).map(({ name }) => name);
  const link = (name) => linkButton(name, () => diagram.goTo(diagram.find(name)));
  return Object.entries({ Parents: card.parents, Children: children })
    .filter(([, names]) => names.length)
    .map(([caption, names]) => [caption, ...names.map(link)]);
}
