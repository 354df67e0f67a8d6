// Ask what the form says, and show what comes back.

import { answerCard } from "./answer.js";
import { call } from "./api.js";
import { element, failure } from "./dom.js";

const TOP_K = 3;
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

async function ask(event) {
  event.preventDefault();
  const context = passage.disabled ? undefined : passage.value;
  show(element("p", "waiting", "Reading…"));
  const mine = turn;
  try {
    const reply = await call("ask", { question: question.value, context, top_k: TOP_K });
    const found = reply.answers.filter(({ score }, rank) => rank === 0 || score >= NEGLIGIBLE);
    if (mine === turn) show(summary(found.length), found.map(answerCard));
  } catch (error) {
    if (mine === turn) show(failure(error));
  }
}

function summary(count) {
  if (count) return element("p", "", count === 1 ? "1 answer" : `${count} answers, best first`);
  const place = passage.disabled ? "your documents" : "this passage";
  const reason = ` Nothing in ${place} seems to answer that question.`;
  return element("p", "notice", element("strong", "", "No answer."), reason);
}

form.addEventListener("submit", ask);
where.addEventListener("change", choosePlace);
passage.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

try {
  if ((await call("health")).documents) {
    where.hidden = false;
    form.elements.where.value = "documents";
    choosePlace();
  }
} catch (error) {
  show(failure(error));
}
(passage.disabled ? question : passage).focus();
