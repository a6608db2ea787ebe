// Saving verdicts. One request is in flight at a time, and it is retried until the server responds.
//
// A change has a fact's ids and names, its active `review` as displayed, and the new `verdict` and
// `reason`. The server rejects the change if the revision of `review` is stale.

import { RequestRejectedError, postJson } from "./api.js";
import { createButton, el, showDialog, showMessage } from "./dom.js";
import { formatCount, formatFact, formatVerdict, getTriple, getVerdictLabel } from "./formatting.js";

const SLOW_RESPONSE_MS = 1500;
const RETRY_DELAY_MS = 1000;
const PENDING_STORAGE_KEY = `unconfirmed verdicts at ${location.pathname}`;
const CONFLICT_ORIGIN_LABELS = { kb: "In the KB", accepted: "Already accepted", selected: "Among those selected" };

const undoStack = []; // Lists of changes, each of which would restore what one action replaced.
let saving = false;

export const isSaving = () => saving;
export const buildChange = ({ head, tail, review, ...fact }, verdict, reason = "") =>
  ({ ...getTriple(fact), head, tail, review, verdict, reason });

const summarizeChanges = (changes) => (changes.length > 2 ? `${formatCount(changes.length)} facts` : changes.map(formatFact).join("; "));

addEventListener("beforeunload", (event) => saving && event.preventDefault());

async function sendChanges(changes, options) {
  const showPendingMessage = () =>
    showMessage(`Not confirmed yet: ${summarizeChanges(changes)}. The server does not answer. Keep this page open, and it will go on trying.`, "error");
  const timer = setTimeout(showPendingMessage, SLOW_RESPONSE_MS);
  showMessage(`Saving: ${summarizeChanges(changes)} …`);
  try {
    const payload = changes.map(({ review, ...fields }) => ({ ...fields, revision: review.revision }));
    sessionStorage.setItem(PENDING_STORAGE_KEY, JSON.stringify({ changes, options }));
    for (let is_retry = options.is_retry; ; is_retry = true) {
      try {
        return await postJson("save", { ...options, changes: payload, is_retry });
      } catch (error) {
        if (error instanceof RequestRejectedError) throw error;
        showPendingMessage();
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
      }
    }
  } finally {
    clearTimeout(timer);
    sessionStorage.removeItem(PENDING_STORAGE_KEY);
  }
}

// Resolves to the changes to send instead, or to undefined.
async function askAboutConflicts(changes, conflicts) {
  const choices = { keep: createButton("Accept anyway") };
  if (conflicts.every(({ origin }) => origin === "accepted")) choices.replace = createButton("Accept, and reject the earlier");
  const body = [
    el("p", {}, `Accepting ${summarizeChanges(changes.filter(({ verdict }) => verdict === "accepted"))} gives an entity more than one value of a relation that allows one.`),
    el("ul", {}, conflicts.map((conflict) => el("li", {}, `${CONFLICT_ORIGIN_LABELS[conflict.origin]}: ${formatFact(conflict)}`))),
  ];
  const choice = await showDialog("More than one value", body, choices);
  const replaced = conflicts.map((conflict) => buildChange(conflict, "rejected", `Replaced by ${summarizeChanges(changes)}`));
  return { keep: changes, replace: [...changes, ...replaced] }[choice];
}

// Resolves to { saved: the changes, warnings }, to { stale: true } or to {}. A failure is shown as a message.
async function saveChanges(changes, options = {}) {
  const showSaveError = (cause) => showMessage(`Not saved: ${cause}`, "error");
  let response;
  saving = true;
  try {
    response = await sendChanges(changes, options);
  } catch (error) {
    showSaveError(error.message);
    return {};
  } finally {
    saving = false;
  }
  if (response.outcome === "conflicts") {
    showSaveError(`${summarizeChanges(changes)}.`);
    const resolvedChanges = await askAboutConflicts(changes, response.facts);
    return resolvedChanges ? saveChanges(resolvedChanges, { allow_conflicts: resolvedChanges === changes }) : {};
  }
  if (response.outcome === "stale") {
    const [first, ...others] = response.facts;
    const suffix = others.length ? ` and ${formatCount(others.length)} more have` : " has";
    dispatchVerdicts(response.facts);
    showSaveError(`${formatFact(first)}${suffix} a newer verdict than you saw. ${formatVerdict(first.review)}.`);
    return { stale: true };
  }
  const saved = changes.map((change) => ({ ...change, previous: change.review, review: computeNextVerdict(change) }));
  dispatchVerdicts(saved);
  return { saved, warnings: response.warnings ?? [] };
}

const computeNextVerdict = ({ review, verdict, reason, periods }) =>
  ({ fact_id: review.fact_id, revision: review.revision + 1, verdict, reason, periods: periods ?? review.periods });

// Dispatches the current verdicts of `facts` to the page.
const dispatchVerdicts = (facts) => dispatchEvent(new CustomEvent("verdictchange", { detail: facts.map((fact) => fact.review) }));

// An undo returns to `displayedFact`.
export async function submitVerdicts(changes, { displayedFact = changes[0], ...options } = {}) {
  const { saved, warnings } = await saveChanges(changes, options);
  if (!saved) return false;
  const isDisplayed = (change) => change.review.fact_id === displayedFact.review.fact_id;
  const buildUndoChange = (change) =>
    ({ ...buildChange(change, change.previous.verdict, change.previous.reason), periods: change.previous.periods, is_undo: true, replaced: change.previous.revision, isDisplayed: isDisplayed(change) });
  undoStack.push(saved.map(buildUndoChange));
  const groups = Object.entries(Object.groupBy(saved, getVerdictLabel));
  const sentences = groups.map(([label, facts]) => `${label}: ${summarizeChanges(facts)}`);
  showMessage([...sentences, ...warnings.slice(0, 1)].join(". "), warnings.length ? "warning" : saved[0].verdict);
  return true;
}

// Resolves to the fact that was displayed when the verdict was given, or to undefined.
export async function undoVerdicts() {
  const changes = undoStack.at(-1);
  if (!changes) return showMessage("Nothing to undo. To change an earlier verdict, set Status to Decided.");
  const { saved, stale } = await saveChanges(changes);
  if (saved || stale) undoStack.pop();
  if (!saved) return;
  // Update the revisions in the undo stack, so that the restored verdicts can be undone too.
  const restored = new Map(saved.map((change) => [change.review.fact_id, change]));
  for (const earlierChange of undoStack.flat()) {
    const undoChange = restored.get(earlierChange.review.fact_id);
    if (undoChange?.replaced === earlierChange.review.revision) earlierChange.review = undoChange.review;
  }
  showMessage(`Undone: ${summarizeChanges(changes)}`);
  return changes.find(({ isDisplayed }) => isDisplayed) ?? changes[0];
}

// After a reload, resends the verdicts that had not been confirmed.
export async function resumeUnconfirmed() {
  const pending = JSON.parse(sessionStorage.getItem(PENDING_STORAGE_KEY));
  if (pending) await submitVerdicts(pending.changes, { ...pending.options, is_retry: true });
}
