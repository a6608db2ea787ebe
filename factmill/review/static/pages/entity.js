// One entity: its KB triples, its new facts, and the documents that mention it.

import { getJson } from "../api.js";
import { createButton, createCard, createLink, createNote, createPage, createTable, createTag, el } from "../dom.js";
import { createDocumentLink, createNewEntityTag, formatCount, formatScore, formatTypesAndId, renderEntityName, renderTripleCells } from "../formatting.js";
import { loadPagedTable } from "../paged_table.js";
import { acceptEntity, createUndoButton, mergeEntity, rejectEntity, renderDecision, splitEntity } from "./entity_decisions.js";
import { renderNeighbours } from "./neighbours.js";

export async function renderEntityPage(query) {
  const entity = await getJson("entity", { id: query.id ?? "" });
  const id = entity.entity_id;
  entity.n_decisions = entity.decisions.length;
  const canSplit = entity.decisions.every(({ decision }) => decision === "split");
  const isUndecided = entity.provisional && canSplit;
  const createCheckbox = (row) => canSplit && el("input", { type: "checkbox", value: row.doc_id, "aria-label": `Split off ${row.doc_id}` });
  const [triples, facts, documents] = await Promise.all([
    loadPagedTable("entity_triples", { id }, { header: ["Head", "Relation", "Tail", ""], cells: renderTripleCells, empty: "Nothing yet." }),
    loadPagedTable("entity_facts", { id }, {
      header: ["Score", "Head", "Relation", "Tail", "", ""],
      cells: (row) => [formatScore(row.score), ...renderTripleCells(row), [row.status !== "proposed" && createTag(row.status, row.status), row.conflict && createTag("conflict", "warning")]],
      empty: "None.",
    }),
    loadPagedTable("entity_documents", { id }, {
      header: ["Document", "Date", "Mentions", "Written as"],
      cells: (row) => [[createCheckbox(row), " ", createDocumentLink(row, { head: id })], row.date, formatCount(row.n_mentions), row.spellings.join(", ")],
      empty: "No document mentions it.",
    }),
  ]);
  const getCheckedDocIds = () => [...documents.node.querySelectorAll(":checked")].map((checkbox) => checkbox.value);
  const allDecided = facts.rows.length === facts.total && facts.rows.every(({ status }) => status !== "proposed");
  const aliases = entity.aliases.filter((alias) => alias !== entity.name);
  const renderHomonymCells = (other) => [
    renderEntityName(other),
    formatTypesAndId(other),
    isUndecided && createButton("Same entity", () => mergeEntity(entity, other)),
  ];
  const node = createPage(
    [entity.name, " ", createNewEntityTag(id)],
    createNote(formatTypesAndId(entity), aliases.length > 0 && ` · also ${aliases.join(", ")}`),
    entity.former_name && el("p", { class: "callout former" }, `${entity.former_name} has become this entity.`),
    entity.decisions.length > 0 && el("div", { class: "callout" }, el("div", {}, entity.decisions.map((decision) => el("div", {}, renderDecision(decision)))), createUndoButton(entity)),
    canSplit && el(
      "div",
      { class: "buttons" },
      isUndecided && [createButton("Accept", () => acceptEntity(entity), { className: "accept" }), createButton("Link or merge", () => mergeEntity(entity))],
      documents.total > 0 && createButton("Split off the ticked documents", () => splitEntity(entity, getCheckedDocIds())),
      isUndecided && createButton("Reject", () => rejectEntity(entity), { className: "reject" }),
    ),
    renderNeighbours(entity, triples.rows, facts.rows),
    entity.namesakes.length > 0 && createCard("Others with this name", createTable(["Name", "Types and id", ""], entity.namesakes.map(renderHomonymCells))),
    el(
      "div",
      { class: "columns" },
      createCard(`In the KB (${formatCount(triples.total)})`, triples.node),
      createCard([`New facts (${formatCount(facts.total)})`, facts.total > 0 && createLink("queue", { entity: id, status: allDecided && "all" }, "Review these")], facts.node),
    ),
    createCard(`Documents (${formatCount(documents.total)})`, documents.node),
  );
  return { title: entity.name, node };
}
