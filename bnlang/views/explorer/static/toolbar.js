// The buttons that need no answer from the model: mode, theme, export and copy.

import { byId, element, showAlert } from "./dom.js";
import { request } from "./server.js";

/** The role that a new finding takes: "given" or "do". */
export const currentMode = () => byId("mode").querySelector(":checked").value;

export function switchMode() {
  byId("mode").querySelector("input:not(:checked)").checked = true;
}

export function setUpToolbar(question) {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
  byId("theme").onclick = switchTheme;
  byId("copy").onclick = copyCommand;
  for (const button of byId("export").children) button.onclick = () => savePicture(button, question);
}

/** Between the system's theme and its opposite. */
function switchTheme() {
  const { dataset } = document.documentElement;
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  dataset.theme = dataset.theme === opposite ? "system" : opposite;
  localStorage.setItem("theme", dataset.theme);
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(byId("command"));
    byId("copy").textContent = "Press Ctrl-C";
  }
}

async function savePicture(button, question) {
  button.disabled = true;
  const { blob, error } = await request(`picture.${button.value}`, { question });
  button.disabled = false;
  if (error) return showAlert("refusal", error);
  const stem = byId("file").textContent.replace(/\.\w+(\.gz)?$/, "");
  const link = element("a", { href: URL.createObjectURL(blob), download: `${stem}.${button.value}` });
  link.click();
  URL.revokeObjectURL(link.href);
}
