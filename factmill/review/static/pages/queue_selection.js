// Selecting facts in the queue, to give them one verdict at once.

import { getJson } from "../api.js";
import { buildVerdict } from "../dates.js";
import { createButton, createField, createPrimaryButton, el, setChildren, showDialog } from "../dom.js";
import { formatCount, formatFact, formatQuantity, getTriple } from "../formatting.js";
import { isSaving, submitVerdicts } from "../verdicts.js";

// The selected facts and their filters. They persist across page navigation.
const savedSelection = { scope: "", factIds: new Set() };

// Each listed fact has a `checkbox`. Selecting all or a range skips the facts that fail
// `matchesFilter`, so that it does not overwrite the verdicts just given.
export function createQueueSelection({ getListedFacts, matchesFilter, getScope, onDecided }) {
  const selectAllCheckbox = el("input", { type: "checkbox", "aria-label": "Select all that are listed", onchange: () => setChecked(getListedFacts(), selectAllCheckbox.checked) });
  const actions = el("span", { class: "buttons" });
  const getSelectedFacts = () => getListedFacts().filter((fact) => fact.checkbox.checked);
  let lastClicked;

  function setChecked(facts, checked) {
    for (const fact of checked ? facts.filter(matchesFilter) : facts) fact.checkbox.checked = checked;
    for (const { fact_id, checkbox } of facts) savedSelection.factIds[checkbox.checked ? "add" : "delete"](fact_id);
    const count = getSelectedFacts().length;
    selectAllCheckbox.checked = count > 0 && getListedFacts().every((fact) => fact.checkbox.checked || !matchesFilter(fact));
    selectAllCheckbox.indeterminate = count > 0 && !selectAllCheckbox.checked;
    setChildren(actions, count > 0 && [
      createButton(`Accept ${formatCount(count)}`, () => decideSelection("accepted", "Accept"), { className: "accept" }),
      createButton(`Reject ${formatCount(count)}`, () => decideSelection("rejected", "Reject"), { className: "reject" }),
    ]);
  }

  async function decideSelection(verdict, actionLabel) {
    if (isSaving()) return;
    const facts = getSelectedFacts().map((fact) => ({ ...fact })); // A snapshot of what the dialog lists.
    // Rejecting a proposed end keeps the fact's earlier periods, which a queue row lacks.
    const details = await Promise.all(facts.map((fact) => verdict === "rejected" && fact.end_proposed && getJson("fact", getTriple(fact))));
    const reason = el("input");
    const renderPreviousStatus = ({ status }) => status !== "proposed" && el("span", { class: status }, ` (now ${status})`);
    const body = [createField("Reason for all (optional)", reason), el("ol", {}, facts.map((fact) => el("li", {}, formatFact(fact), renderPreviousStatus(fact))))];
    const title = `${actionLabel} ${formatQuantity(facts.length, "fact")}`;
    if (!(await showDialog(`${title}?`, body, { ok: createPrimaryButton(title) }))) return;
    const changes = facts.map((fact, index) => buildVerdict({ ...fact, periods: details[index]?.periods }, verdict, reason.value));
    if (await submitVerdicts(changes)) {
      setChecked(getListedFacts(), false);
      await onDecided();
    }
  }

  // With Shift, a click selects the range from the last clicked checkbox.
  function createCheckbox(fact) {
    const onclick = (event) => {
      event.stopPropagation();
      const ends = [fact, event.shiftKey ? lastClicked : fact].map((end) => getListedFacts().indexOf(end)).filter((index) => index >= 0);
      setChecked(getListedFacts().slice(Math.min(...ends), Math.max(...ends) + 1), fact.checkbox.checked);
      lastClicked = fact;
    };
    if (savedSelection.scope !== getScope()) Object.assign(savedSelection, { scope: getScope(), factIds: new Set() });
    const checked = savedSelection.factIds.has(fact.fact_id) && matchesFilter(fact);
    return el("input", { type: "checkbox", "aria-label": `Select ${formatFact(fact)}`, checked, onclick });
  }

  return { selectAllCheckbox, actions, createCheckbox, refresh: () => setChecked([], false) };
}
