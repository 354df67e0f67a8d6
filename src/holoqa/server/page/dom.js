// Build elements. Strings only ever become text nodes, so no document can add markup.

const RIGHT_TO_LEFT =
  /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(className, label, action) {
  return Object.assign(element("button", className, label), { type: "button", onclick: action });
}

export function failure(error) {
  return element("p", "notice failure", `That did not work: ${error.message}.`);
}

/** Lay `node` out as most of its letters run. With dir="auto", the first letter alone decides. */
export function directed(node, text = node.textContent) {
  const count = (letters) => text.match(letters)?.length ?? 0;
  node.dir = 2 * count(RIGHT_TO_LEFT) > count(/\p{Letter}/gu) ? "rtl" : "ltr";
  return node;
}

/** Mark a span of `text`. The server counts code points, and JavaScript counts UTF-16 units. */
export function highlighted(text, span) {
  if (!span) return [text];
  const characters = [...text];
  const cut = (start, end) => characters.slice(start, end).join("");
  return [cut(0, span[0]), element("mark", "", cut(...span)), cut(span[1])];
}

/** Scroll `box`, and not the whole page, until its mark is in the middle. */
export function reveal(box) {
  const mark = box.querySelector("mark")?.getBoundingClientRect();
  if (!mark) return;
  const frame = box.getBoundingClientRect();
  box.scrollTop += mark.top - frame.top - box.clientHeight / 2;
  if (mark.left < frame.left || mark.right > frame.right) {
    box.scrollLeft += (mark.left + mark.right - frame.left - frame.right) / 2;
  }
}
