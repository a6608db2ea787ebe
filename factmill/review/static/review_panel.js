// The panel that displays the fact under review, with its buttons and keyboard shortcuts.
//
// A verdict applies to the displayed fact, and only if the key or button went down after that
// fact had been displayed for INPUT_DELAY_MS. Earlier input is discarded, not queued.

import { discardStaleResults, getJson, onReconnect } from "./api.js";
import { askForCorrection } from "./correction.js";
import { askForDates, buildVerdict } from "./dates.js";
import { createButton, el, setChildren } from "./dom.js";
import { buildDocumentHref, renderFact } from "./fact_view.js";
import { getTriple } from "./formatting.js";
import { bindKeys } from "./keys.js";
import { buildChange, isSaving, submitVerdicts, undoVerdicts } from "./verdicts.js";

const INPUT_DELAY_MS = 250;

const unsavedReasons = new Map(); // By fact id.
let pointerDownAt = 0;
addEventListener("pointerdown", (event) => (pointerDownAt = event.timeStamp), { capture: true });

// `onDecided` and `onUndone` get the fact. `onSkip` is optional.
export function createReviewPanel({ signal, onDecided, onUndone, onSkip }) {
  let displayedFact = null; // Null while another fact is loading.
  let readyAt = Infinity;
  let timer;
  let prefetched = {}; // The likely next fact and its pending request.

  const detail = el("article", { class: "detail" });
  const hint = el("span", { class: "hint", role: "status" });
  const reason = el("input", { id: "reason", placeholder: "Reason (optional)", "aria-label": "Reason", autocomplete: "off" });
  const acceptFact = requireReadyFact((fact) => saveDecision(fact, [buildChange(fact, "accepted", reason.value)]));
  const rejectFact = requireReadyFact((fact) => saveDecision(fact, [buildVerdict(fact, "rejected", reason.value)]));
  const reopenFact = requireReadyFact((fact) => saveDecision(fact, [buildChange(fact, "proposed")]));
  const [correctFact, correctDates] = [askForCorrection, askForDates].map((askForChanges) =>
    requireReadyFact(async (fact) => {
      const changes = await askForChanges(fact, reason.value);
      if (changes) await saveDecision(fact, changes);
    }),
  );
  const skipFact = () => !isSaving() && onSkip?.();
  const verdictButtons = [
    createButton("Accept", acceptFact, { key: "a", className: "accept" }),
    createButton("Reject", rejectFact, { key: "r", className: "reject" }),
    createButton("Correct", correctFact, { key: "c" }),
    createButton("Dates", correctDates, { key: "t" }),
  ];
  const reopenButton = createButton("Reopen", reopenFact, { className: "quiet" });
  const actions = [verdictButtons, onSkip && createButton("Skip", skipFact, { key: "s", className: "skip" }), createButton("Undo", undoLastVerdict, { key: "u" })];
  const node = el("section", { class: "review-panel" }, el("div", { class: "actions" }, actions, reason, hint), detail);

  function setReady(isReady) {
    clearTimeout(timer);
    readyAt = isReady ? performance.now() : Infinity;
    for (const button of [...verdictButtons, reopenButton]) button.ariaDisabled = String(!isReady);
  }

  function requireReadyFact(action) {
    return (event) => {
      const pressedAt = event.detail ? pointerDownAt : event.timeStamp;
      const isReady = displayedFact && pressedAt >= readyAt && !isSaving() && detail.checkVisibility();
      setChildren(hint, !isReady && (isSaving() ? "Ignored: the last verdict is still being saved." : "Ignored: no fact was ready."));
      return isReady && action(displayedFact);
    };
  }

  async function saveDecision(fact, changes) {
    setReady(false);
    const saved = await submitVerdicts(changes, { displayedFact: fact });
    if (saved) unsavedReasons.delete(fact.review.fact_id);
    if (signal.aborted || displayedFact !== fact) return;
    await (saved ? onDecided(fact) : showFact(fact));
  }

  async function undoLastVerdict() {
    if (isSaving()) return setChildren(hint, "Ignored: the last verdict is still being saved.");
    const previousFact = displayedFact;
    setReady(false);
    const restored = await undoVerdicts();
    if (signal.aborted) return;
    if (restored) await onUndone(restored);
    else if (previousFact && displayedFact === previousFact) await showFact(previousFact);
  }

  const loadFact = discardStaleResults((fact) => fact && (prefetched.fact === fact ? prefetched.response : getJson("fact", getTriple(fact))));

  // Disables verdicts until the next `showFact`. `content`, if given, replaces the displayed fact.
  function clearFact(content) {
    loadFact(null);
    displayedFact = null;
    setReady(false);
    reason.value = "";
    reason.readOnly = true;
    detail.ariaBusy = String(!content);
    if (content) {
      delete detail.dataset.fact;
      setChildren(detail, content);
    }
  }

  async function showFact(fact, next) {
    clearFact();
    const request = loadFact(fact);
    prefetched = {};
    const details = await request.catch((error) => {
      const failure = el("p", { class: "end error" }, error.message, " ", createButton("Try again", () => showFact(fact, next)));
      clearFact(failure);
      onReconnect(() => failure.isConnected && detail.ariaBusy === "false" && showFact(fact, next), signal);
    });
    if (!details) return;
    displayedFact = details;
    setChildren(detail, renderFact(details)).scrollTop = 0;
    detail.querySelector(".active-verdict")?.append(reopenButton);
    detail.dataset.fact = details.review.fact_id;
    detail.ariaBusy = "false";
    reason.value = unsavedReasons.get(details.review.fact_id) ?? "";
    reason.readOnly = false;
    requestAnimationFrame(() => {
      if (displayedFact !== details) return;
      timer = setTimeout(() => setReady(true), INPUT_DELAY_MS);
      if (!next) return;
      prefetched = { fact: next, response: getJson("fact", getTriple(next)) };
      prefetched.response.catch(() => (prefetched = {}));
    });
    return details;
  }

  reason.addEventListener("input", () => unsavedReasons.set(displayedFact.review.fact_id, reason.value));
  const invalidatePrefetch = ({ detail: reviews }) => {
    if (reviews.some(({ fact_id }) => fact_id === prefetched.fact?.fact_id)) prefetched = {};
  };
  addEventListener("verdictchange", invalidatePrefetch, { signal });
  const openDocument = () => displayedFact?.evidence.length && location.assign(buildDocumentHref(displayedFact, displayedFact.evidence[0]));
  bindKeys({ a: acceptFact, r: rejectFact, c: correctFact, t: correctDates, s: skipFact, u: undoLastVerdict, n: () => reason.focus(), d: openDocument }, signal);
  clearFact();
  return { node, show: showFact, clear: clearFact };
}
