// Making elements. Strings become text nodes, so nothing from a model is ever read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const linkButton = (text, onclick) => element("button", { className: "link", onclick }, text);

/** Fill a <dl>. Each entry is a term, and then what describes it. */
export function fillList(list, entries) {
  list.replaceChildren(...entries.flatMap(([term, ...rest]) => [element("dt", {}, term), element("dd", {}, ...rest)]));
}

/** Show a message in one of the page's alerts, or hide the alert if there is none. */
export function showAlert(id, message) {
  const text = byId(id).querySelector("pre");
  if (text.textContent !== (message ?? "")) text.textContent = message; // Rewriting it would drop a selection.
  byId(id).hidden = !message;
}
