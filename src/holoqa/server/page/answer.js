// Show one answer in its sentence, its row or its whole passage, as text or as tokens.

import { call } from "./api.js";
import { openDocument } from "./documents.js";
import { directed, element, failure, highlighted, reveal } from "./dom.js";
import { cellsOf, pageName, table } from "./passages.js";
import { tokenList } from "./tokens.js";

const DOUBTFUL = 0.5; // an answer that scores less is more likely wrong than right

const template = document.getElementById("answer").content.firstElementChild;

/** Show `answer`, from `context` if it was pasted. If `isClosest`, show only its passage. */
export function answerCard(answer, context, isClosest) {
  const card = template.cloneNode(true);
  const part = (selector) => card.querySelector(selector);
  const [open, whole, tokens] = card.querySelectorAll("button");
  const [quote, pane] = [part("blockquote"), part(".document")];

  const within = (start, text) => {
    const first = start - answer.passage_start;
    return { start: first, end: first + [...text].length, text };
  };
  const marked = within(answer.start, answer.answer);
  const sentence = within(answer.sentence_start, answer.sentence);
  const passage = within(answer.passage_start, answer.passage);
  let tagged; // the whole passage is tagged, since a word's tags depend on its neighbours
  let row;

  function draw() {
    const shown = isPressed(whole) || isClosest ? passage : sentence;
    const span = [marked.start - shown.start, marked.end - shown.start];
    if (tagged && isPressed(tokens)) quote.replaceChildren(...tokenList(tagged, shown, marked));
    else if (row) quote.replaceChildren(table([row]));
    else quote.replaceChildren(...highlighted(shown.text, span));
    directed(quote, shown.text);
    quote.querySelectorAll(".table").forEach(reveal);
  }

  async function toggleQuote({ target }) {
    toggle(target);
    try {
      if (isPressed(tokens)) tagged ??= (await call("tokens", { text: answer.passage })).tokens;
      draw();
    } catch (error) {
      quote.replaceChildren(failure(error));
    }
  }

  async function findRow() {
    const { passages } = await call("passages", { source: answer.source, context, around: answer });
    row = passages.map(cellsOf).find((cells) => cells.some(({ mark }) => mark));
    if (!row) return;
    whole.hidden = true;
    draw();
  }

  card.classList.toggle("closest", isClosest);
  card.classList.toggle("doubtful", !isClosest && answer.score < DOUBTFUL);
  part("h2").textContent = answer.answer;
  directed(part("h2"));
  part("meter").value = part("data").value = answer.score;
  part("data").textContent = answer.score.toFixed(2);
  if (isClosest) part(".headline").remove();
  part("cite").append(...citation(answer));
  const headings = answer.section.flatMap((heading) => [" › ", element("bdi", "", heading)]);
  part(".section").append(...headings.slice(1));
  directed(part(".section"));

  open.hidden = !answer.source;
  whole.hidden = isClosest || !open.hidden || answer.sentence === answer.passage.trim();
  tokens.hidden = isClosest;
  whole.onclick = tokens.onclick = toggleQuote;
  open.onclick = () => {
    pane.hidden = !toggle(open);
    if (!pane.hidden) openDocument(pane, answer.source, answer);
  };
  draw();
  findRow().catch(() => {}); // the sentence stands, and opening the document says what went wrong
  return card;
}

function citation({ source, page, line }) {
  if (!source) return ["Pasted passage"];
  const place = page ? `, ${pageName(source, page)}` : line ? `, line ${line}` : "";
  return [directed(element("bdi", "", source), ""), place];
}

function isPressed(button) {
  return button.ariaPressed === "true";
}

function toggle(button) {
  button.ariaPressed = !isPressed(button);
  return isPressed(button);
}
