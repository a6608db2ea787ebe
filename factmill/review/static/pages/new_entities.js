// The undecided new entities, and the active identity decisions.

import { createButton, createCard, createLink, createNote, createPage, el } from "../dom.js";
import { createEntityLink, formatCount } from "../formatting.js";
import { loadPagedTable } from "../paged_table.js";
import { acceptEntity, createUndoButton, mergeEntity, rejectEntity, renderDecision } from "./entity_decisions.js";

export async function renderNewEntitiesPage() {
  const [undecided, decided] = await Promise.all([
    loadPagedTable("new_entities", {}, {
      header: ["Name", "Documents", "Facts", ""],
      cells: (row) => [
        [createEntityLink(row.entity_id, row.name), el("small", {}, row.types?.join(", "))],
        formatCount(row.n_documents),
        row.n_facts ? createLink("queue", { entity: row.entity_id, status: "all" }, formatCount(row.n_facts)) : "0",
        el(
          "span",
          { class: "buttons" },
          createButton("Accept", () => acceptEntity(row), { className: "accept" }),
          createButton("Link or merge", () => mergeEntity(row)),
          createButton("Reject", () => rejectEntity(row), { className: "reject" }),
        ),
      ],
      empty: "None.",
    }),
    loadPagedTable("decisions", {}, {
      header: ["Name", "Decision", ""],
      cells: (row) => [row.name, renderDecision(row), row.is_last && createUndoButton(row)],
      empty: "None yet.",
    }),
  ]);
  const node = createPage(
    "New entities",
    createNote("The documents name these, and the KB does not list them. Accept one that is truly new, and it is linked and trained on like those of the KB. If one name stands for two things, open it to split it."),
    createCard(`Not in the KB (${formatCount(undecided.total)})`, el("div", { class: "entities" }, undecided.node)),
    createCard(`Decided (${formatCount(decided.total)})`, el("div", { class: "entities" }, decided.node)),
  );
  return { title: "New entities", node };
}
