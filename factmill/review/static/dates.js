// A fact's validity periods: their view, and the dialog that corrects them.

import { discardStaleResults, postJson } from "./api.js";
import { createButton, createField, createPrimaryButton, createTag, createWarning, el, setChildren, showDialog } from "./dom.js";
import { END_REJECTED_REASON, createDocumentLink, formatPeriod, formatScore } from "./formatting.js";
import { buildChange } from "./verdicts.js";

const toPeriod = ({ valid_from, valid_to, ended }) => ({ valid_from: valid_from ?? "", valid_to: valid_to ?? "", ended });

// A rejection of the proposal to end a KB triple says that the triple still holds, and not that it is false.
export function buildVerdict(fact, verdict, reason) {
  const row = fact.fact ?? fact;
  if (!(row.end_proposed && verdict === "rejected")) return buildChange(fact, verdict, reason);
  const previousPeriods = (fact.periods ?? []).slice(0, -1);
  const periods = [...previousPeriods, { valid_from: row.valid_from, ended: false }].map(toPeriod);
  return { ...buildChange(fact, "accepted", reason ? `${END_REJECTED_REASON}: ${reason}` : END_REJECTED_REASON), periods };
}

export function renderTimeView({ fact, periods, time_evidence, qualifiers, evidence }) {
  const quoteSource = (doc_id, text) => [" ", createDocumentLink({ doc_id }), !evidence.some((row) => row.text.includes(text)) && el("q", {}, text)];
  const lines = [
    periods.map((period) => [
      el("b", {}, formatPeriod(period)),
      period.successor && `; succeeded by ${period.successor}`,
      period.reviewed && [" ", createTag("reviewed", "accepted")],
    ]),
    time_evidence.map((row) => [el("span", { class: "dim" }, formatPeriod(row), " in"), quoteSource(row.doc_id, row.text)]),
    qualifiers.map((row) => [`${row.qualifier}: `, el("b", {}, row.value), ` (${formatScore(row.score)})`, quoteSource(row.doc_id, row.evidence)]),
  ].flat();
  return [
    fact?.end_proposed && createWarning("The KB holds this as current, and the text ends it. Accept to confirm the end, or reject if it still holds."),
    lines.length > 0 && el("ul", { class: "time" }, lines.map((line) => el("li", {}, line))),
  ];
}

// Resolves to the changes to save, or to undefined if cancelled.
export async function askForDates(details, reason) {
  const rows = el("div");
  const preview = el("p", { class: "callout" });
  const confirmButton = createPrimaryButton("Accept with these dates");
  const parsePeriods = discardStaleResults((periods) => postJson("parse_periods", { periods }));
  const periodGetters = [];
  let periods;

  function addRow({ valid_from, valid_to, ended }) {
    const [start, end] = [valid_from, valid_to].map((value) => el("input", { value: value ?? "", autocomplete: "off" }));
    const endedCheckbox = el("input", { type: "checkbox", checked: Boolean(ended) });
    end.addEventListener("input", () => (endedCheckbox.checked = end.value.trim() !== ""));
    endedCheckbox.addEventListener("input", () => endedCheckbox.checked || (end.value = ""));
    periodGetters.push(() => ({ valid_from: start.value, valid_to: end.value, ended: endedCheckbox.checked }));
    rows.append(el("div", { class: "triple-form" }, createField("From", start), createField("Until", end), el("label", {}, endedCheckbox, " Ended")));
  }

  async function updatePreview() {
    confirmButton.disabled = true;
    try {
      ({ periods } = await parsePeriods(periodGetters.map((getPeriod) => getPeriod())));
    } catch (error) {
      return setChildren(preview, error.message);
    }
    setChildren(preview, periods.map(formatPeriod).join("; ") || "It holds, and has no dates.");
    confirmButton.disabled = false;
  }

  for (const period of details.periods.length ? details.periods : [{}]) addRow(period);
  rows.addEventListener("input", updatePreview);
  updatePreview();
  const body = [rows, createButton("Add a period", () => addRow({}), { className: "quiet" }), preview];
  if (await showDialog("Correct the dates", body, { ok: confirmButton })) return [{ ...buildChange(details, "accepted", reason), periods }];
}
