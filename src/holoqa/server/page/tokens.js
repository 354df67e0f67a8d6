// Show tokens with their tags.

import { directed, element } from "./dom.js";

const SLOT_NAMES = { pos: "part of speech", ent: "entity", dep: "dependency" };

/** List the `tokens` inside the span `shown`, then a key to their tags. */
export function tokenList(tokens, shown, marked) {
  const inside = (token, span) => token.start < span.end && token.end > span.start;
  const list = element("ol", "tokens");
  list.setAttribute("aria-label", "Tokens");
  for (const token of tokens.filter((token) => inside(token, shown))) {
    const word = directed(element(inside(token, marked) ? "mark" : "span", "word", token.text));
    const tags = Object.entries(token.tags).map(([slot, label]) => tag(slot, label));
    list.append(element("li", "", word, ...tags));
  }
  const key = Object.keys(tokens[0].tags).map((slot) => tag(slot, SLOT_NAMES[slot] ?? slot));
  const words = [...list.querySelectorAll(".word")].map((word) => word.textContent).join("");
  return [directed(list, words), directed(element("p", "key", "Under each token:", ...key))];
}

function tag(slot, label) {
  const node = element("span", `tag ${slot}`, label);
  node.title = SLOT_NAMES[slot] ?? slot;
  return node;
}
