// Build elements. Strings only ever become text nodes, so no document can add markup.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function failure(error) {
  return element("p", "notice failure", `That did not work: ${error.message}.`);
}
