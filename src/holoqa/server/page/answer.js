// Show one answer in its sentence or its whole passage, as text or as tokens.
// The server counts code points and JavaScript counts UTF-16 units, so text is cut as arrays.

import { call } from "./api.js";
import { element, failure } from "./dom.js";
import { tokenList } from "./tokens.js";

const template = document.getElementById("answer").content.firstElementChild;

export function answerCard(answer) {
  const card = template.cloneNode(true);
  const part = (selector) => card.querySelector(selector);
  const [quote, whole, tokens] = ["blockquote", "[name=whole]", "[name=tokens]"].map(part);

  const passage = [...answer.passage];
  const within = (start, text) => {
    const first = start - answer.passage_start;
    return { start: first, end: first + [...text].length };
  };
  const marked = within(answer.start, answer.answer);
  const sentence = within(answer.sentence_start, answer.sentence);
  let tagged; // the whole passage is tagged, since a word's tags depend on its neighbours

  function draw() {
    const shown = isPressed(whole) ? { start: 0, end: passage.length } : sentence;
    if (tagged && isPressed(tokens)) quote.replaceChildren(...tokenList(tagged, shown, marked));
    else quote.replaceChildren(...highlighted(passage, shown, marked));
  }

  async function toggle({ target }) {
    target.setAttribute("aria-pressed", !isPressed(target));
    try {
      if (isPressed(tokens)) tagged ??= (await call("tokens", { text: answer.passage })).tokens;
      draw();
    } catch (error) {
      quote.replaceChildren(failure(error));
    }
  }

  part("h2").textContent = answer.answer;
  part("meter").value = part("data").value = answer.score;
  part("data").textContent = answer.score.toFixed(2);
  part("cite").textContent = answer.source ?? "Pasted passage";
  if (answer.page) part("cite").append(`, page ${answer.page}`);
  whole.hidden = answer.sentence === answer.passage.trim();
  for (const button of [whole, tokens]) button.addEventListener("click", toggle);
  draw();
  return card;
}

function isPressed(button) {
  return button.getAttribute("aria-pressed") === "true";
}

function highlighted(characters, shown, marked) {
  const cut = (start, end) => characters.slice(start, end).join("");
  return [
    cut(shown.start, marked.start),
    element("mark", "", cut(marked.start, marked.end)),
    cut(marked.end, shown.end),
  ];
}
