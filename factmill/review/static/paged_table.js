// A paginated table that shows the total row count.

import { getJson } from "./api.js";
import { createButton, createNote, createRow, createTable, el, setChildren } from "./dom.js";
import { formatCount } from "./formatting.js";

// Resolves to the table's `node`, and the `rows` and `total` of its first page.
export async function loadPagedTable(name, query, { header, cells, empty }) {
  const firstPage = await getJson(name, query);
  if (!firstPage.total) return { ...firstPage, node: createNote(empty) };
  const tableNode = createTable(header, []);
  const body = tableNode.querySelector("tbody");
  const footer = el("p", { class: "dim more" });

  async function loadNextPage({ currentTarget }) {
    currentTarget.disabled = true;
    appendRows(await getJson(name, { ...query, offset: body.rows.length }).finally(() => (currentTarget.disabled = false)));
  }

  function appendRows({ rows, total }) {
    body.append(...rows.map((row) => createRow(cells(row))));
    setChildren(footer, body.rows.length < total && [`${formatCount(body.rows.length)} of ${formatCount(total)} `, createButton("Show more", loadNextPage)]);
  }

  appendRows(firstPage);
  return { ...firstPage, node: el("div", {}, tableNode, footer) };
}
