// Moving about the diagram with keys.

import { byId } from "./dom.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PAN_STEP = 120;
const SAME_LAYER = 10;

/** `shortcuts` maps a key to what it does anywhere but in a field. */
export function listenToKeys(diagram, shortcuts) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const isTyping = event.target.matches("input:not([type=radio]), select");
    const direction = byId("stage").contains(event.target) && DIRECTIONS[event.key];
    if (direction && !(isTyping && direction[0])) move(diagram, event, direction);
    else if (!isTyping && event.key in shortcuts) shortcuts[event.key]();
    else return;
    event.preventDefault();
  });
}

/** Up and down pass through a card's states before they leave it. */
function move(diagram, { target, shiftKey }, [across, down]) {
  if (shiftKey) return diagram.viewport.pan(-across * PAN_STEP, -down * PAN_STEP);
  const card = diagram.cards.find(({ element }) => element.contains(target));
  diagram.viewport.reveal(card.box);
  const control = down && card.controls[card.controls.indexOf(target) + down];
  if (control) control.focus({ preventScroll: true });
  else diagram.goTo(diagram.nearest((other) => distanceAhead(card, other, across, down)));
}

/** How far one card is from another in a direction, where straying to the side counts double. */
function distanceAhead(from, to, across, down) {
  const [x, y] = [to.middle[0] - from.middle[0], to.middle[1] - from.middle[1]];
  const ahead = x * across + y * down;
  return ahead > SAME_LAYER ? ahead + 2 * Math.abs(x * down + y * across) : Infinity;
}
