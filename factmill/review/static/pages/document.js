// A whole document, with its mentions marked. `head`, `tail` and `at` highlight one fact's evidence.

import { getJson } from "../api.js";
import { buildHref, createLink, createNote, createPage, createWarning, el } from "../dom.js";
import { isValue, renderDocumentMetadata } from "../formatting.js";

export async function renderDocumentPage({ id, head, tail, at }) {
  const details = await getJson("document", { id });
  let evidence;

  function renderMention({ text, entity_id, start_char }) {
    if (!entity_id) return el("span", { class: "ambiguous", title: "Several entities have this name" }, text);
    const role = new Map([[head, "head"], [tail, "tail"]]).get(entity_id);
    const content = role ? el("mark", { class: role }, text) : text;
    const url = !isValue(entity_id) && buildHref("entity", { id: entity_id });
    const node = el("a", { class: "mention", href: url, title: `${details.names[entity_id]} (${entity_id})` }, content);
    if (String(start_char) === at) evidence = node;
    return node;
  }

  const title = details.title || id;
  const node = createPage(
    title,
    el("p", { class: "dim parts" }, renderDocumentMetadata(details), el("span", {}, `In ${details.path}`), createLink("queue", { document: id }, "Review its facts")),
    details.changed && createWarning("The file has changed since the last run, so its mentions cannot be marked."),
    el("div", { class: "card text", dir: "auto" }, details.segments.map((segment) => (typeof segment === "string" ? segment : renderMention(segment)))),
    createNote("Underlined words are linked to an entity. A dotted line marks a name that several entities share."),
  );
  node.classList.add("narrow");
  evidence?.classList.add("current");
  return { title, node, onShown: () => evidence?.scrollIntoView({ block: "center" }) };
}
