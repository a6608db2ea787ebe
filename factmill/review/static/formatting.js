// Formatting of numbers, entities, facts and verdicts.

import { buildHref, createLink, createTag, el } from "./dom.js";
import { workspace } from "./workspace.js";

export const formatCount = (count) => (count ?? 0).toLocaleString("en");
export const formatQuantity = (count, singular, plural = `${singular}s`) => `${formatCount(count)} ${count === 1 ? singular : plural}`;
export const formatScore = (score) => score?.toFixed(2) ?? "";
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
export const formatTime = (time) =>
  time ? new Date(time.replace(" ", "T")).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }) : "";

// Rounds `score` up to four significant digits, since rounding down would admit lower scores.
export function formatThreshold(score) {
  const rounded = Number(score.toPrecision(4));
  const lastDigit = 10 ** (Math.floor(Math.log10(score)) - 3);
  return String(rounded >= score ? rounded : Number((rounded + lastDigit).toPrecision(4)));
}

const VERDICT_LABELS = { accepted: "Accepted", rejected: "Rejected", proposed: "Reopened" };
// A rejected end is stored as an accepted triple whose reason starts with this.
export const END_REJECTED_REASON = "It still holds";
export const getVerdictLabel = ({ verdict, reason }) =>
  verdict === "accepted" && reason?.startsWith(END_REJECTED_REASON) ? "End rejected" : VERDICT_LABELS[verdict];

export const getRelationName = (id) => workspace.relations.find((row) => row.relation === id)?.name ?? id;
export const listRelationOptions = () => workspace.relations.map((row) => [row.relation, row.name]);
export const getTriple = ({ head_id, relation, tail_id }) => ({ head_id, relation, tail_id });
export const formatFact = (fact) => `${fact.head} · ${getRelationName(fact.relation)} · ${fact.tail}`;
export const formatPeriod = ({ valid_from, valid_to, ended }) =>
  [valid_from && `from ${valid_from}`, valid_to ? `until ${valid_to}` : ended && "ended"].filter(Boolean).join(", ");
export const isNewEntity = (id) => id.startsWith("provisional:");
export const isValue = (id) => id.startsWith("value:");

// A date or a number has no page.
export const createEntityLink = (id, name, role) =>
  isValue(id) ? el("span", { class: role }, name) : el("a", { href: buildHref("entity", { id }), class: role }, name);

export const formatTypesAndId = ({ entity_id, types }) => [types?.join(", "), entity_id].filter(Boolean).join(" · ");
export const createNewEntityTag = (id) => isNewEntity(id) && createTag("new entity", "provisional");
export const renderEntityName = ({ entity_id, name }) => [createEntityLink(entity_id, name), " ", createNewEntityTag(entity_id)];
export const createDocumentLink = ({ doc_id, title }, parameters = {}) => createLink("document", { id: doc_id, ...parameters }, title || doc_id);

export const renderTripleCells = (fact) => [
  createEntityLink(fact.head_id, fact.head),
  getRelationName(fact.relation),
  createEntityLink(fact.tail_id, fact.tail),
  createLink("fact", getTriple(fact), "Evidence"),
];

export function formatVerdict({ verdict, reviewer, reviewed_at, reason }) {
  const parts = [getVerdictLabel({ verdict, reason }), reviewer && `by ${reviewer}`, reviewed_at && `on ${formatTime(reviewed_at)}`];
  return parts.filter(Boolean).join(" ") + (reason ? `: “${reason}”` : "");
}

// Renders the date, the id if the document has a title, and an external link if the id is a URL.
export function renderDocumentMetadata({ doc_id, title, date }) {
  const url = /^https?:\/\//i.test(doc_id) && doc_id;
  const original = url && el("a", { href: url, target: "_blank", rel: "noreferrer" }, "Original ↗");
  return [date, title && !url && doc_id, original].filter(Boolean).map((part) => el("span", {}, part));
}
