// Lay passages out as the headings, paragraphs, lists and tables that they came from.

import { directed, element, highlighted } from "./dom.js";

const TAGS = { heading: "h3", code: "pre" };

export function pageName(source, page) {
  if (/\.(pp[st][xm]|odp)$/i.test(source)) return `slide ${page}`;
  return /\.(xls[xm]|ods)$/i.test(source) ? `sheet ${page}` : `page ${page}`;
}

export function cellsOf(passage) {
  return passage.segments.filter(({ kind }) => kind === "row");
}

/** Return the elements for `passages`, which follow each other in `source`. */
export function blocks(source, passages) {
  const parts = []; // elements, and tables as arrays of rows
  let page = null;
  for (const passage of passages) {
    if (passage.page !== page) parts.push(element("p", "page", pageName(source, passage.page)));
    page = passage.page;
    passage.segments.forEach((segment, index) => {
      const isValue = segment.kind === "field" && segment.label;
      const previous = passage.segments[index - 1];
      if (isValue && previous?.kind === "field" && !previous.label) {
        parts.at(-1).append(": ", ...text(segment));
        directed(parts.at(-1));
      } else if (segment.kind !== "row") {
        parts.push(directed(element(TAGS[segment.kind] ?? "p", segment.kind, ...text(segment))));
      }
    });
    const cells = cellsOf(passage);
    if (cells.length && !addRow(parts.at(-1), cells)) parts.push([cells]);
  }
  return parts.map((part) => (Array.isArray(part) ? table(part) : part));
}

/** Show `rows` under the column names of the longest. */
export function table(rows) {
  const columns = longest(rows);
  const cell = (tag, ...children) => directed(element(tag, "", ...children));
  const lines = rows.map((row) => aligned(row, columns).map((one) => cell("td", ...text(one))));
  const body = element("tbody", "", ...lines.map((cells) => element("tr", "", ...cells)));
  const names = element("tr", "", ...columns.map(({ label }) => cell("th", label)));
  const head = names.textContent ? [element("thead", "", names)] : [];
  return directed(element("div", "table", element("table", "", ...head, body)));
}

function text(segment) {
  return segment ? highlighted(segment.text, segment.mark) : [];
}

function longest(rows) {
  return rows.reduce((best, row) => (row.length > best.length ? row : best));
}

/** Add `row` to a table if the columns agree. */
function addRow(rows, row) {
  if (!Array.isArray(rows)) return false;
  const columns = longest([...rows, row]);
  return [...rows, row].every((one) => aligned(one, columns)) && rows.push(row);
}

/** Put each cell under its column, since a row leaves out empty ones; null if some cell has none. */
function aligned(row, columns) {
  let next = 0;
  const cells = columns.map(({ label }) => (row[next]?.label === label ? row[next++] : null));
  return next === row.length ? cells : null;
}
