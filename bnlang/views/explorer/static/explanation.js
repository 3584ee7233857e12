// The side panel's account of the target: what `bnlang explain` says of it.

import { byId, element, linkButton } from "./dom.js";
import { latestOnly, request } from "./server.js";

/** Returns a function that brings the explanation up to date. It has its own requests, so no click waits for it. */
export function setUpExplanation(question, diagram) {
  const [section, states] = [byId("explanation"), byId("target-state")];
  byId("explain").onclick = () => question.explain(diagram.selected.name);
  byId("stop-explaining").onclick = () => question.explain(null);
  states.onchange = () => question.explain(question.target, states.value);

  function ask() {
    const { target, targetState: state } = question;
    if (target === null) return {};
    return request("explanation", { parameters: state === null ? { target } : { target, state }, question });
  }

  function show({ state, probability = "", tables = [], error }) {
    const names = new Set([...(diagram.find(question.target)?.states ?? []), ...(state === undefined ? [] : [state])]);
    states.replaceChildren(...[...names].map((name) => new Option(name, name)));
    states.value = state ?? question.targetState;
    byId("target").textContent = question.target;
    byId("target-chance").textContent = probability;
    byId("reasons").replaceChildren(...(error ? [element("p", { className: "quiet" }, error)] : tables.map(table)));
  }

  function table({ caption, unit, lines }) {
    const rows = lines.map(([name, detail, figure]) => {
      const link = linkButton(name, () => diagram.goTo(diagram.find(name)));
      return element("tr", {}, element("td", {}, link, " ", element("small", {}, detail)), element("td", {}, figure));
    });
    return element("table", {}, element("tr", {}, element("th", {}, caption), element("th", {}, unit)), ...rows);
  }

  const update = latestOnly(section, ask, show);
  return () => {
    section.hidden = question.target === null;
    if (byId("target").textContent !== (question.target ?? "")) show({});
    update();
  };
}
