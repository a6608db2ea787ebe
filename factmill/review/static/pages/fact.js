// One fact by its ids: proposed, decided, in the KB, or not found at all.

import { buildHref, el, setTitle } from "../dom.js";
import { formatFact, getTriple } from "../formatting.js";
import { createReviewPanel } from "../review_panel.js";

export function renderFactPage(query, signal) {
  async function showFact(fact) {
    history.replaceState(null, "", buildHref("fact", getTriple(fact)));
    const shown = await panel.show(fact);
    if (shown && !signal.aborted) setTitle(formatFact(shown));
  }

  const panel = createReviewPanel({ signal, onDecided: showFact, onUndone: showFact });
  return { title: "Fact", node: el("div", { class: "single-fact" }, panel.node), onShown: () => showFact(query) };
}
