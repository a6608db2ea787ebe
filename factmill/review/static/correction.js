// Correcting a fact: one request rejects it and accepts the corrected fact.

import { discardStaleResults, getJson } from "./api.js";
import { createButton, createField, createPrimaryButton, createSelect, createWarning, el, setChildren, showDialog } from "./dom.js";
import { formatFact, formatVerdict, getTriple, listRelationOptions } from "./formatting.js";
import { createEntityPicker } from "./picker.js";
import { buildChange } from "./verdicts.js";

// A form for a triple, prefilled from `original` if given. `node` dispatches "entitychange" on each edit.
export function createTripleForm(original) {
  const allowsNew = Boolean(original);
  const head = createEntityPicker("Head", original?.entities.head, { allowsNew });
  const tail = createEntityPicker("Tail", original?.entities.tail, { values: true, allowsNew });
  const relation = createSelect(listRelationOptions(), { onchange: () => node.dispatchEvent(new Event("entitychange")) });
  if (original) relation.value = original.relation;
  const swapArguments = () => {
    const [first, second] = [head.selected, tail.selected];
    head.select(second);
    tail.select(first);
  };
  const relationControls = el("div", {}, createField("Relation", relation), createButton("⇄ Swap head and tail", swapArguments, { className: "quiet" }));
  const node = el("div", { class: "triple-form" }, head.node, relationControls, tail.node);
  const getValue = () => head.selected && tail.selected && { head_id: head.selected.entity_id, relation: relation.value, tail_id: tail.selected.entity_id };
  const getNames = () => ({ head: head.selected.name, tail: tail.selected.name });
  return { node, getValue, getNames };
}

// Resolves to the changes to save, or to undefined if cancelled. `reason` belongs to the rejection of `original`.
export async function askForCorrection(original, reason) {
  const form = createTripleForm(original);
  const preview = el("p", { class: "callout" });
  const confirmButton = createPrimaryButton("Save the correction");
  const loadFact = discardStaleResults((triple) => triple && getJson("fact", triple));
  let corrected;

  function findError() {
    if (!corrected) return "Choose both entities from the lists.";
    if (corrected.review.fact_id === original.review.fact_id) return "Change the relation, the direction or an entity.";
    return corrected.error;
  }

  async function updatePreview() {
    confirmButton.disabled = true;
    corrected = await loadFact(form.getValue());
    if (findError()) return setChildren(preview, findError());
    Object.assign(corrected, form.getNames()); // The server has no name for an entity that is introduced here.
    const previousVerdict = corrected.review.verdict !== "proposed" && ` (${formatVerdict(corrected.review)})`;
    setChildren(preview, `Rejects ${formatFact(original)}. `, corrected.in_kb ? "The KB already has " : "Accepts ", el("b", {}, formatFact(corrected)), previousVerdict, ".", corrected.warnings.map(createWarning));
    confirmButton.disabled = false;
  }

  form.node.addEventListener("entitychange", updatePreview);
  updatePreview();
  if (!(await showDialog("Correct this fact", [form.node, preview], { ok: confirmButton }))) return;
  const rejection = {
    ...buildChange(original, "rejected", reason || `Corrected to ${formatFact(corrected)}`),
    corrected_to: Object.values(getTriple(corrected)),
  };
  return corrected.in_kb ? [rejection] : [buildChange(corrected, "accepted", `Corrects ${formatFact(original)}`), rejection];
}
