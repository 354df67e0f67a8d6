// List the served documents, and open one.

import { call } from "./api.js";
import { button, element, failure, reveal } from "./dom.js";
import { blocks } from "./passages.js";

const N_PASSAGES = 20; // in one of the server's replies
const N_LISTED = 500; // files, at a time

/** Show a stretch of `source` in `pane`, around the answer `around` if there is one. */
export async function openDocument(pane, source, around) {
  const read = (offset) => call("passages", { source, around, offset });
  const reporting = (action) => () => action().catch((error) => pane.replaceChildren(failure(error)));
  let passages, offset, total;

  function draw() {
    pane.replaceChildren(...blocks(source, passages));
    if (offset > 0) pane.prepend(button("pill", "Earlier", reporting(earlier)));
    if (offset + passages.length < total) pane.append(button("pill", "Later", reporting(later)));
    pane.querySelectorAll(".table").forEach(reveal);
  }

  async function earlier() {
    const reply = await read(Math.max(offset - N_PASSAGES, 0));
    const below = pane.scrollHeight - pane.scrollTop;
    passages.unshift(...reply.passages.slice(0, offset - reply.offset));
    offset = reply.offset;
    draw();
    pane.scrollTop = pane.scrollHeight - below;
  }

  async function later() {
    const reply = await read(offset + passages.length);
    passages.splice(reply.offset - offset, Infinity, ...reply.passages);
    total = reply.total;
    draw();
  }

  await reporting(async () => {
    ({ passages, offset, total } = await read());
    draw();
    reveal(pane);
  })();
}

/** Fill the lists of served and skipped files. */
export async function listDocuments() {
  const { documents, skipped } = await call("documents");
  fill("served", documents, ({ source }) => {
    const pane = element("div", "document");
    const item = element("details", "", element("summary", "", element("bdi", "", source)), pane);
    item.ontoggle = () => item.open && openDocument(pane, source);
    return [item];
  });
  fill("skipped", skipped, ({ source, reason }) => [
    element("bdi", "", source), " ", element("span", "reason", reason),
  ]);
}

function fill(id, files, show) {
  const box = document.getElementById(id);
  const [list, more] = [box.querySelector("ul"), box.querySelector(":scope > button")];
  more.onclick = () => {
    const next = files.slice(list.childElementCount, list.childElementCount + N_LISTED);
    list.append(...next.map((file) => element("li", "", ...show(file))));
    more.hidden = list.childElementCount === files.length;
  };
  box.hidden = id === "skipped" && !files.length;
  box.querySelector("summary span").textContent = files.length.toLocaleString("en");
  more.onclick();
}
