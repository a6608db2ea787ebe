// Downloads, as `factmill export` writes them.

import { sendPost } from "../api.js";
import { createButton, createCard, createField, createNote, createPage, createSelect, createTable, el, showMessage } from "../dom.js";
import { formatQuantity } from "../formatting.js";
import { workspace } from "../workspace.js";

const FORMAT_DESCRIPTIONS = {
  csv: "For a spreadsheet. Verdicts written into it load with factmill review --import.",
  jsonl: "One JSON object a line, for programs.",
  nt: "N-Triples, for an RDF store.",
  quickstatements: "For Wikidata. The KB's ids must be Wikidata's.",
  parquet: "For DuckDB, pandas and warehouses.",
  neo4j: "A zip file of nodes and relationships, for Neo4j.",
};

export function renderExportPage() {
  const minScoreInput = el("input", { type: "number", min: 0, max: 1, step: "any", placeholder: "0", disabled: true });
  const statusSelect = createSelect([["", "Accepted"], ["proposed", "Accepted and proposed"]], { onchange: () => (minScoreInput.disabled = !statusSelect.value) });
  const since = el("input", { placeholder: `A run's id, such as ${workspace.run_id}` });

  async function downloadExport(format) {
    const options = { proposed: Boolean(statusSelect.value), min_score: statusSelect.value ? Number(minScoreInput.value) : 0, since: since.value.trim() || null };
    showMessage("Exporting …");
    const response = await sendPost("export", { format, ...options });
    const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
    const url = URL.createObjectURL(await response.blob());
    el("a", { href: url, download: name }).click();
    URL.revokeObjectURL(url);
    const [omittedCount, first] = JSON.parse(response.headers.get("Left-Out"));
    if (omittedCount) showMessage(`${name} lacks ${formatQuantity(omittedCount, "fact")} that this format cannot express. The first: ${first}`, "error");
    else showMessage(`Downloaded ${name}.`);
  }

  const node = createPage(
    "Export",
    createNote("The facts that the KB lacks, with every verdict given so far."),
    createCard("Which facts", el("div", { class: "triple-form" }, createField("Facts", statusSelect), createField("Proposed from a score of", minScoreInput), createField("Only the changes since", since))),
    createCard("Download", createTable(["Format", "Use"], workspace.formats.map((format) => [createButton(format, () => downloadExport(format)), FORMAT_DESCRIPTIONS[format]]))),
  );
  node.classList.add("narrow");
  return { title: "Export", node };
}
