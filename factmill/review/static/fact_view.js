// Renders one fact with its score, evidence and entities.

import { renderTimeView } from "./dates.js";
import { buildHref, createLink, createNote, createTag, createWarning, el } from "./dom.js";
import {
  createDocumentLink, createEntityLink, createNewEntityTag, formatCount, formatFact, formatQuantity, formatScore,
  formatTypesAndId, formatVerdict, getRelationName, isValue, renderDocumentMetadata,
} from "./formatting.js";

const getEvidencePosition = (details, evidence) => ({
  head: details.head_id,
  tail: details.tail_id,
  at: Math.min(evidence.head_doc_start, evidence.tail_doc_start),
});

export const buildDocumentHref = (details, evidence) => buildHref("document", { id: evidence.doc_id, ...getEvidencePosition(details, evidence) });

function renderScoreLine({ fact, in_kb }) {
  const description = fact?.supported && [
    `from ${formatQuantity(fact.n_documents, "document")}${fact.n_sources ? ` and ${formatQuantity(fact.n_sources, "source")}` : ""}.`,
    fact.first_reported && `Reported ${[...new Set([fact.first_reported, fact.last_reported])].join(" to ")}.`,
    `The wording alone gives ${formatScore(fact.text_score)}`,
  ].filter(Boolean).join(" ") + (fact.prior_score === null ? "." : `, and the KB's patterns alone ${formatScore(fact.prior_score)}.`);
  return el(
    "p",
    { class: "scoreline" },
    in_kb && createTag("in the KB", "head"),
    fact?.automatic && createTag("accepted by threshold", "accepted"),
    description && [el("b", { title: "The estimated chance that the fact is true" }, `Score ${formatScore(fact.score)}`), " ", el("span", { class: "dim" }, description)],
  );
}

function renderQuotation(details, evidence) {
  // An anaphor such as "She" is followed by its entity's name.
  const renderMention = (text, role) => [
    el("mark", { class: role }, text),
    !details[role].toLowerCase().includes(text.toLowerCase()) && !isValue(details[`${role}_id`]) && el("span", { class: `stands-for ${role}` }, details[role]),
  ];
  return el(
    "blockquote",
    {},
    el("p", { dir: "auto" }, evidence.segments.map(([text, role]) => (role ? renderMention(text, role) : text))),
    el(
      "footer",
      { class: "parts" },
      createDocumentLink(evidence.document, getEvidencePosition(details, evidence)),
      renderDocumentMetadata(evidence.document),
      evidence.alias && evidence.alias !== evidence.phrase && el("span", {}, `“${evidence.phrase}” resembles “${evidence.alias}”`),
    ),
  );
}

function renderProfile(entity, role) {
  const { rows, total } = entity.kb_triples;
  const moreLink = total > rows.length && el("li", {}, createLink("entity", { id: entity.entity_id }, `and ${formatCount(total - rows.length)} more`));
  return el(
    "section",
    { class: "card profile" },
    el("h2", {}, "The KB on ", createEntityLink(entity.entity_id, entity.name, role)),
    total ? el("ul", {}, rows.map((row) => el("li", {}, formatFact(row))), moreLink) : createNote("Nothing yet."),
  );
}

export function renderFact(details) {
  const { entities, review, conflicts, evidence } = details;
  const renderArgument = (role) =>
    el("div", {}, createEntityLink(details[`${role}_id`], details[role], role), el("small", {}, createNewEntityTag(details[`${role}_id`]), formatTypesAndId(entities[role])));
  const formatConflict = (conflict) =>
    `This relation allows one value, and ${conflict.origin === "kb" ? "the KB has" : "this is already accepted"}: ${formatFact(conflict)}`;
  const missingLabel = details.fact || details.in_kb ? "No evidence" : "Not found";
  return [
    el("h1", {}, renderArgument("head"), el("div", { class: "relation" }, getRelationName(details.relation)), renderArgument("tail")),
    renderScoreLine(details),
    renderTimeView(details),
    review.verdict !== "proposed" && el("p", { class: `callout active-verdict ${review.verdict}` }, formatVerdict(review)),
    [details.verdict_problem, ...conflicts.map(formatConflict), details.error, ...details.warnings].filter(Boolean).map(createWarning),
    details.lost_at && el("p", { class: "callout missing" }, el("b", {}, `${missingLabel}: ${details.lost_at}. `), details.why_missing),
    details.passage && [createNote("The passage in which they are closest:"), renderQuotation(details, details.passage)],
    evidence.map((row) => renderQuotation(details, row)),
    el("div", { class: "columns" }, ["head", "tail"].map((role) => !isValue(entities[role].entity_id) && renderProfile(entities[role], role))),
  ];
}
