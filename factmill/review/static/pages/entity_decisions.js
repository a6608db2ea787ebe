// Identity decisions: accepting, merging, rejecting and splitting an entity.

import { discardStaleResults, getJson, postJson } from "../api.js";
import { createButton, createPrimaryButton, createWarning, el, rerenderPage, setChildren, showDialog, showMessage } from "../dom.js";
import { createEntityLink, formatQuantity, formatTime, isNewEntity } from "../formatting.js";
import { createEntityPicker } from "../picker.js";

const AT_NEXT_RUN = "Its facts follow at the next run.";

async function postDecision(entity, request, message) {
  await postJson("record_entity_decision", { id: entity.entity_id, decision_count: entity.n_decisions, ...request });
  showMessage(message);
  rerenderPage();
}

async function getWarnings(entity, decision, into = "") {
  return (await getJson("decision_warnings", { id: entity.entity_id, decision, into })).warnings.map(createWarning);
}

export const acceptEntity = (entity) =>
  postDecision(entity, { decision: "accept" }, `${entity.name} is a known entity from the next run on. You can undo this under New entities.`);

export async function mergeEntity(entity, suggested) {
  const picker = createEntityPicker("Is the same as", suggested);
  const confirmButton = createPrimaryButton("Merge");
  const warnings = el("div");
  const loadWarnings = discardStaleResults((into) => (into ? getWarnings(entity, "merge", into) : []));
  async function validateTarget() {
    confirmButton.disabled = true;
    const into = picker.selected?.entity_id !== entity.entity_id && picker.selected?.entity_id;
    setChildren(warnings, await loadWarnings(into));
    confirmButton.disabled = !into;
  }
  picker.node.addEventListener("entitychange", validateTarget);
  validateTarget();
  const description = el("p", {}, `Choose an entity of the KB to link it to, or another new entity. ${AT_NEXT_RUN}`);
  if (!(await showDialog(`Which entity is ${entity.name}?`, [description, picker.node, warnings], { ok: confirmButton }))) return;
  const { entity_id, name } = picker.selected;
  await postDecision(entity, { decision: "merge", into: entity_id }, `${entity.name} is ${name}. ${AT_NEXT_RUN}`);
}

export async function rejectEntity(entity) {
  const description = el("p", {}, "It is not an entity, or not one that the KB should have. Its facts leave the queue. You can undo this under New entities.");
  if (!(await showDialog(`Reject ${entity.name}?`, [description, await getWarnings(entity, "reject")], { ok: createPrimaryButton("Reject it") }))) return;
  await postDecision(entity, { decision: "reject" }, `Rejected the entity ${entity.name}.`);
}

export async function splitEntity(entity, doc_ids) {
  if (!doc_ids.length) return showMessage(`Under Documents, tick those that speak of another ${entity.name}.`, "error");
  const description = el("p", {}, `In ${formatQuantity(doc_ids.length, "document")}, this name will stand for another new entity. ${AT_NEXT_RUN}`);
  if (!(await showDialog(`Split ${entity.name}?`, description, { ok: createPrimaryButton("Split") }))) return;
  await postDecision(entity, { decision: "split", doc_ids }, `Split ${entity.name}. ${AT_NEXT_RUN}`);
}

export const createUndoButton = (entity) =>
  createButton("Undo", () => postDecision(entity, { decision: "undo" }, `Undone: the last decision on ${entity.name}.`));

export function renderDecision({ decision, new_id, new_name, doc_ids, reviewer, decided_at }) {
  const renderers = {
    accept: () => ["Accepted as ", createEntityLink(new_id, new_name)],
    reject: () => "Rejected",
    merge: () => [isNewEntity(new_id) ? "Merged into " : "Linked to ", createEntityLink(new_id, new_name ?? new_id)],
    split: () => `Split: ${formatQuantity(doc_ids.length, "document")} set apart`,
  };
  return [renderers[decision](), ` by ${reviewer} on ${formatTime(decided_at)}`];
}
