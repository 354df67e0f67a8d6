// Ask what the form says, and show what comes back. Each question is a step in the history.

import { answerCard } from "./answer.js";
import { call } from "./api.js";
import { listDocuments } from "./documents.js";
import { element, failure } from "./dom.js";

const TOP_K = 3;
const N_GUESSES = 12; // enough to lie in TOP_K different passages, as a rule
const NEGLIGIBLE = 0.01; // a runner-up that scores less is only noise

const [form, where, pasted, passage, question, status, answers] = [
  "form", "where", "pasted", "passage", "question", "status", "answers",
].map((id) => document.getElementById(id));

let turn = 0; // a slow reply must not replace that of a later question

function show(message = "", cards = []) {
  turn += 1;
  status.replaceChildren(message);
  answers.replaceChildren(...cards);
}

function choosePlace() {
  pasted.hidden = passage.disabled = form.elements.where.value === "documents";
  show();
}

function submit(event) {
  event.preventDefault();
  const asked = { question: question.value, context: passage.disabled ? null : passage.value };
  // In the fragment, a question can be shared as a link and still stays out of a proxy's log.
  const fragment = passage.disabled ? `#${new URLSearchParams({ q: asked.question })}` : "";
  const isNew = JSON.stringify(asked) !== JSON.stringify(history.state);
  if (isNew) history.pushState(asked, "", location.pathname + fragment);
  ask(asked);
}

function restore() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("q");
  const asked = history.state ?? { question: linked ?? "", context: null };
  form.elements.where.value = where.hidden || asked.context !== null ? "passage" : "documents";
  question.value = asked.question;
  passage.value = asked.context ?? passage.value;
  choosePlace();
  if (asked.question) ask(asked);
}

async function ask(asked) {
  show(element("p", "waiting", "Reading…"));
  const mine = turn;
  try {
    const reply = await call("ask", { ...asked, top_k: TOP_K });
    const found = reply.answers.filter(({ score }, rank) => rank === 0 || score >= NEGLIGIBLE);
    const shown = found.length ? found : await closest(asked);
    if (mine !== turn) return;
    const cards = shown.map((answer) => answerCard(answer, asked.context, !found.length));
    show(summary(found.length, shown.length), cards);
  } catch (error) {
    if (mine === turn) show(failure(error));
  }
}

/** Return the best guess from each of the passages that come closest to answering. */
async function closest(asked) {
  const { answers } = await call("ask", { ...asked, top_k: N_GUESSES, min_score: 0 });
  const byPassage = Map.groupBy(answers, ({ source, passage }) => `${source} ${passage}`);
  return [...byPassage.values()].slice(0, TOP_K).map(([best]) => best);
}

function summary(count, nShown) {
  if (count) return element("p", "", count === 1 ? "1 answer" : `${count} answers, best first`);
  const place = passage.disabled ? "your documents" : "this passage";
  const reason = ` Nothing in ${place} seems to answer that question.`;
  const offer = nShown ? " This is what comes closest." : "";
  return element("p", "notice", element("strong", "", "No answer."), reason, offer);
}

form.addEventListener("submit", submit);
where.addEventListener("change", choosePlace);
passage.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
addEventListener("popstate", restore);

try {
  where.hidden = !(await call("health")).documents;
  restore();
  (passage.disabled ? question : passage).focus();
  if (!where.hidden) await listDocuments();
} catch (error) {
  show(failure(error));
}
