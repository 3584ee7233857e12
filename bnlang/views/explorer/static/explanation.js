// The side panel's account of the target: what `bnlang explain` says of it.

import { byId, element, linkButton } from "./dom.js";
import { latestOnly, request } from "./server.js";

/** Returns a function that updates the explanation. It takes the answer's promise, and lets the answer go first. */
export function setUpExplanation(question, diagram) {
  const [section, states] = [byId("explanation"), byId("target-state")];
  let answered;
  byId("explain").onclick = () => question.explain(diagram.selected.name);
  byId("stop-explaining").onclick = () => question.explain(null);
  states.onchange = () => question.explain(question.target, states.value);

  async function ask() {
    await answered;
    const { target, targetState: state } = question;
    if (target === null) return {};
    return request("explanation", { parameters: state === null ? { target } : { target, state }, question });
  }

  function show({ state, probability = "", tables = [], error }) {
    const names = new Set([...(diagram.find(question.target)?.states ?? []), ...(state === undefined ? [] : [state])]);
    states.replaceChildren(...[...names].map((name) => new Option(name, name)));
    question.targetState = state ?? question.targetState; // Left open, it would change as the likeliest state does.
    states.value = question.targetState ?? states.options[0]?.value;
    byId("target").textContent = question.target;
    byId("target-chance").textContent = probability;
    byId("reasons").replaceChildren(...(error ? [element("p", { className: "quiet wrapped" }, error)] : tables.map(table)));
  }

  function table({ caption, unit, lines }) {
    const rows = lines.map(([name, detail, figure]) => {
      const link = linkButton(name, () => diagram.goTo(diagram.find(name)));
      return element("tr", {}, element("td", {}, link, " ", element("small", {}, detail)), element("td", {}, figure));
    });
    return element("table", {}, element("tr", {}, element("th", {}, caption), element("th", {}, unit)), ...rows);
  }

  const update = latestOnly(section, ask, show);
  return (promise) => {
    answered = promise;
    section.hidden = question.target === null;
    if (byId("target").textContent !== (question.target ?? "")) show({});
    update();
  };
}
