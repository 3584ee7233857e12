// Joins the parts: a click changes the question, the server answers it, and the diagram and panel show the answer.

import { Diagram } from "./diagram.js";
import { byId, showAlert } from "./dom.js";
import { showFindings, showSummary } from "./evidence.js";
import { setUpExplanation } from "./explanation.js";
import { listenToKeys } from "./keyboard.js";
import { Question } from "./question.js";
import { setUpSearch } from "./search.js";
import { showSelection } from "./selection.js";
import { latestOnly, request } from "./server.js";
import { currentMode, setUpToolbar, switchMode } from "./toolbar.js";

const MILLISECONDS_BETWEEN_LOOKS = 250;
const ZOOM_STEP = 1.4;

const question = new Question(ask);
const diagram = new Diagram({ choose, enter, select: (card) => showSelection(card, diagram) });
const updateExplanation = setUpExplanation(question, diagram);
const updateAnswer = latestOnly(document.querySelector("main"), () => request("answer", { question }), showAnswer);

/** A click on a state sets it or, if it is set already, withdraws it. */
function choose(card, state) {
  if (card.belief.role === "fixed") return;
  // An address may spell a state its own way, as in "yes" for "true". The answer spells it as declared.
  const isAnswered = document.querySelector("main").ariaBusy !== "true";
  const current = isAnswered ? card.belief.value : question.findings.get(card.name)?.value;
  if (state === current) question.withdraw(card.name);
  else question.set(card.name, currentMode(), state);
}

function enter(card, text) {
  if (text.trim()) question.set(card.name, currentMode(), text.trim());
  else question.withdraw(card.name);
}

function ask() {
  showFindings(question, diagram);
  updateExplanation(updateAnswer());
}

function showAnswer(reply) {
  if (reply.revision && reply.revision !== diagram.revision) return; // The new diagram will ask again.
  diagram.show(reply.beliefs ?? []);
  showSummary(reply);
  showAlert("refusal", reply.error);
}

async function redraw() {
  const drawing = await request("diagram");
  if (drawing.error) return;
  document.title = `${drawing.title || drawing.file} · bnlang`;
  byId("title").textContent = drawing.title;
  byId("file").textContent = drawing.file;
  diagram.draw(drawing);
  ask();
}

async function followFile() {
  const { revision, mistake, error } = await request("status");
  byId("offline").hidden = !error;
  showAlert("mistake", mistake);
  if (!error && revision !== diagram.revision) await redraw();
  setTimeout(followFile, MILLISECONDS_BETWEEN_LOOKS);
}

const zoomIn = () => diagram.viewport.zoom(ZOOM_STEP);
const zoomOut = () => diagram.viewport.zoom(1 / ZOOM_STEP);
const fit = () => diagram.viewport.fit();
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;
byId("fit").onclick = fit;
byId("clear").onclick = () => question.withdraw(...question.findings.keys());

listenToKeys(diagram, {
  "/": () => byId("search").focus(),
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  0: fit,
  i: switchMode,
  e: () => byId("explain").hidden || byId("explain").click(),
});
setUpSearch(diagram);
setUpToolbar(question);
followFile();
