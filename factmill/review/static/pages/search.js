// The search results: entities and documents.

import { getJson } from "../api.js";
import { createCard, createNote, createPage, createTable } from "../dom.js";
import { createDocumentLink, renderEntityName } from "../formatting.js";

export async function renderSearchPage({ text = "" }) {
  const { entities, documents, more } = await getJson("search", { text, documents: true });
  const renderEntityCells = (row) => [renderEntityName(row), row.types?.join(", "), row.entity_id];
  const node = createPage(
    "Search",
    more && createNote("Only the closest are listed. Type more to find the others."),
    !entities.length && !documents.length && createNote(text.trim() ? `Nothing is called “${text}”.` : "Type a name, an alias, a title or an id."),
    entities.length > 0 && createCard("Entities", createTable(["Name", "Types", "Id"], entities.map(renderEntityCells))),
    documents.length > 0 && createCard("Documents", createTable(["Title", "Date", "Id"], documents.map((row) => [createDocumentLink(row), row.date, row.doc_id]))),
  );
  return { title: `Search: ${text}`, node };
}
