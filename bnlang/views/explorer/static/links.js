// The arrows between cards, along Graphviz's splines.

import { shape } from "./dom.js";

const MOST_DARK_LINKS = 300;
const ARROW_SPREAD = 0.4;

export class Links {
  #links;

  constructor(routes, cards) {
    this.#links = routes.map((route) => ({
      parent: cards[route.parent],
      child: cards[route.child],
      group: draw(route),
    }));
    this.element = shape("svg", { class: "links", "aria-hidden": true, width: 1, height: 1 });
    this.element.classList.toggle("crowded", routes.length > MOST_DARK_LINKS);
    for (const { group } of this.#links) this.element.append(group);
  }

  highlight(card) {
    for (const { parent, child, group } of this.#links)
      group.classList.toggle("touched", parent === card || child === card);
  }

  /** An intervention cuts a variable off from its causes. */
  markCuts() {
    for (const { child, group } of this.#links) group.classList.toggle("cut", child.belief.role === "do");
  }
}

function draw({ spline, tip, weight, weight_at }) {
  const [start, ...rest] = spline;
  const curve = shape("path", { d: `M${start} C${rest.join(" ")}` });
  const label = weight_at ? [shape("text", { x: weight_at[0], y: weight_at[1] }, weight)] : [];
  return shape("g", { class: "link" }, curve, arrowhead(spline.at(-1), tip), ...label);
}

function arrowhead([x, y], tip) {
  const [across, down] = [(tip[1] - y) * ARROW_SPREAD, (x - tip[0]) * ARROW_SPREAD];
  return shape("polygon", { points: `${tip} ${x + across},${y + down} ${x - across},${y - down}` });
}
