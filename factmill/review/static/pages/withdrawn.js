// The facts that one run withdrew.

import { createCard, createPage } from "../dom.js";
import { formatCount, formatScore, renderTripleCells } from "../formatting.js";
import { loadPagedTable } from "../paged_table.js";

export async function renderWithdrawnPage({ run = "" }) {
  const facts = await loadPagedTable("withdrawn", { run }, {
    header: ["Last score", "Head", "Relation", "Tail", ""],
    cells: (row) => [formatScore(row.previous_score), ...renderTripleCells(row)],
    empty: "None.",
  });
  const title = `Withdrawn by run ${run}`;
  return { title, node: createPage(title, createCard(`Facts (${formatCount(facts.total)})`, facts.node)) };
}
