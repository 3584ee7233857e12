// The side panel's account of the question and its answer: findings, P(evidence), decisions and the command.

import { byId, element, fillList } from "./dom.js";

/** Findings are listed from the question, so that even one that the model no longer has can be withdrawn. */
export function showFindings(question, diagram) {
  const chips = [...question.findings].map(([name, { role, value }]) => {
    const text = role === "do" ? `do(${name} = ${value})` : `${name} = ${value}`;
    const find = element("button", { onclick: () => diagram.goTo(diagram.find(name)) }, text);
    const withdraw = element("button", { ariaLabel: `Withdraw ${name}`, onclick: () => question.withdraw(name) }, "×");
    return element("li", { className: role }, find, withdraw);
  });
  byId("findings").replaceChildren(...chips);
  byId("no-findings").hidden = chips.length > 0;
  byId("clear").hidden = chips.length === 0;
}

export function showSummary({ facts = [], decisions = [], command = "" }) {
  fillList(byId("facts"), facts);
  fillList(byId("decisions").querySelector("dl"), decisions);
  byId("decisions").hidden = decisions.length === 0;
  byId("command").textContent = command;
  byId("copy").textContent = "Copy";
}
