// The queue: a list of facts beside the one under review. The URL holds the filters and the position.

import { discardStaleResults, getJson, onReconnect } from "../api.js";
import { buildHref, createButton, createLink, createTag, el, setChildren } from "../dom.js";
import { formatQuantity, formatScore, getRelationName, getTriple } from "../formatting.js";
import { bindKeys } from "../keys.js";
import { createReviewPanel } from "../review_panel.js";
import { isSaving } from "../verdicts.js";
import { createQueueFilters } from "./queue_filters.js";
import { createQueueSelection } from "./queue_selection.js";

const PREFETCH_DISTANCE = 10; // The next page is requested this many facts before the list ends.
const DEBOUNCE_MS = 150;

export function renderQueuePage(query, signal) {
  let facts = [];
  let current = null; // Null past the end of the list.
  let nextPage = null;
  let loadingMore = null;
  let lastFilter;
  let debounceTimer;
  let queueHash = location.hash;

  const list = el("ol", { class: "list" });
  const [topControls, bottomControls] = [el("div", { class: "more" }), el("div", { class: "more" })];
  const filters = createQueueFilters(query, handleFilterChange);
  const panel = createReviewPanel({ signal, onDecided: advanceQueue, onUndone: returnToFact, onSkip: () => moveCursor(1) });
  const loadPage = discardStaleResults((cursor) => cursor && getJson("queue", { ...filters.getValues(), ...cursor }));

  const isOpen = (fact) => fact.status === "proposed";
  // Among the facts to review, one that has just had its verdict stays listed but is skipped.
  const matchesFilter = (fact) => isOpen(fact) || Boolean(filters.getValues().status);
  const findNextFact = (fact) => facts.slice(facts.indexOf(fact) + 1).find(matchesFilter);
  const selection = createQueueSelection({ getListedFacts: () => facts, matchesFilter, getScope: () => buildHref("queue", filters.getValues()), onDecided: () => (current && !matchesFilter(current) ? advanceQueue() : openFact(current)) });

  function updateLocation(historyMethod = "replaceState") {
    // After Back, the URL changes shortly before `signal` is aborted.
    if (signal.aborted || location.hash !== queueHash) return;
    const href = buildHref("queue", { ...filters.getValues(), at: current?.fact_id });
    history[historyMethod](null, "", href);
    queueHash = location.hash;
    document.querySelector("nav a").href = href;
  }

  function handleFilterChange(name) {
    clearQueue();
    updateLocation(name === lastFilter && ["name", "min_score"].includes(name) ? "replaceState" : "pushState");
    lastFilter = name;
    debounceTimer = setTimeout(loadQueue, DEBOUNCE_MS);
  }

  function clearQueue() {
    clearTimeout(debounceTimer);
    loadPage(null);
    [facts, current, nextPage, loadingMore] = [[], null, null, null];
    for (const part of [list, topControls, bottomControls]) setChildren(part);
    selection.refresh();
    panel.clear();
  }

  // The list starts at the top, or at the fact `factId` if that is not on the first page.
  // That fact is shown even if it no longer passes the filters. If `facts` lacks it, `fallbackHref` is opened.
  async function loadQueue(factId, fallbackHref) {
    clearQueue();
    let page;
    try {
      page = await loadFirstPage(factId);
    } catch (error) {
      const failure = el("p", { class: "end error" }, error.message, " ", createButton("Try again", () => loadQueue(factId, fallbackHref)));
      panel.clear(failure);
      return onReconnect(() => failure.isConnected && loadQueue(factId, fallbackHref), signal);
    }
    appendPage(page);
    const first = factId ? facts.find((fact) => fact.fact_id === factId) : facts[0];
    if (!first && fallbackHref) return location.assign(fallbackHref);
    // A substitute fact would get the verdict that was meant for it.
    if (factId && !first) panel.clear(el("p", { class: "end" }, "The fact that was open here is no longer listed. ", createButton("Go to the top", () => loadQueue())));
    await Promise.all([(first || !factId) && openFact(first), filters.updateCounts()]);
  }

  async function loadFirstPage(factId) {
    const first = await loadPage({});
    if (!factId || first.facts.some((fact) => fact.fact_id === factId)) return first;
    const laterPage = await loadPage({ start: factId });
    if (laterPage.facts[0]?.fact_id !== factId) return first;
    const isAtTop = !first.facts.length || laterPage.facts.some((fact) => fact.fact_id === first.facts[0].fact_id);
    setChildren(topControls, !isAtTop && createButton("↑ Back to the top", () => loadQueue(), { className: "quiet" }));
    return laterPage;
  }

  function appendPage(page) {
    const listed = new Set(facts.map((fact) => fact.fact_id));
    for (const fact of page.facts.filter(({ fact_id }) => !listed.has(fact_id))) {
      fact.checkbox = selection.createCheckbox(fact);
      fact.row = el("li", { "data-fact": fact.fact_id, onclick: () => selectFact(fact) });
      facts.push(fact);
      list.append(renderRow(fact));
    }
    nextPage = page.next;
    setChildren(bottomControls, nextPage && createButton("Show more", loadMore, { className: "quiet" }));
    selection.refresh();
  }

  function renderRow(fact) {
    const mark = { accepted: "✓", rejected: "✗" }[fact.status];
    fact.row.dataset.status = fact.status;
    return setChildren(
      fact.row,
      fact.checkbox,
      el("span", { class: `score ${fact.status}`, title: mark && fact.status }, mark ?? formatScore(fact.score)),
      el(
        "span",
        {},
        el("b", {}, fact.head), " ", el("i", {}, getRelationName(fact.relation)), " ", el("b", {}, fact.tail),
        fact.conflict && el("span", { class: "warning", title: "The KB has another value" }, " ⚠"),
        fact.ended && [" ", createTag(fact.end_proposed ? "ends KB triple" : "ended")],
        fact.review.reason && el("small", {}, fact.review.reason),
      ),
    );
  }

  function loadMore() {
    if (nextPage) loadingMore ??= loadPage(nextPage).then(appendPage).finally(() => (loadingMore = null));
    return loadingMore;
  }

  async function openFact(fact) {
    current?.row.removeAttribute("aria-current");
    current = fact ?? null;
    updateLocation();
    if (!current) return panel.clear(renderQueueEnd());
    current.row.ariaCurrent = "true";
    current.row.scrollIntoView({ block: "nearest" });
    await panel.show(current, findNextFact(current));
    if (facts.indexOf(current) >= facts.length - PREFETCH_DISTANCE) await loadMore();
  }

  function renderQueueEnd() {
    const skipped = filters.getValues().status ? 0 : facts.filter(isOpen).length;
    const endMessage = facts.length ? "That was the last fact." : "No fact matches these filters.";
    return el(
      "div",
      { class: "end" },
      el("p", {}, endMessage),
      skipped > 0 && createButton(`Go back to the ${formatQuantity(skipped, "fact")} left open`, () => loadQueue()),
      Object.keys(filters.getValues()).length > 0 && createLink("queue", {}, "Clear the filters"),
    );
  }

  async function advanceQueue() {
    const decided = current;
    panel.clear();
    while (nextPage && !findNextFact(decided)) await loadMore();
    if (current === decided) await openFact(findNextFact(decided));
  }

  async function moveCursor(step) {
    if (isSaving() || !facts.length) return;
    const index = current ? facts.indexOf(current) : facts.length;
    if (index + step >= facts.length && nextPage) return loadMore();
    await openFact(facts[Math.max(0, index + step)]);
  }

  function selectFact(fact) {
    page.classList.remove("listing");
    if (!isSaving()) openFact(fact);
  }

  function returnToFact(fact) {
    const { review } = fact;
    const listed = facts.find(({ fact_id }) => fact_id === review.fact_id);
    return listed ? openFact(listed) : loadQueue(review.fact_id, buildHref("fact", getTriple(fact)));
  }

  function handleVerdictChange({ detail }) {
    const reviews = new Map(detail.map((review) => [review.fact_id, review]));
    for (const fact of facts.filter(({ fact_id }) => reviews.has(fact_id))) {
      fact.review = reviews.get(fact.fact_id);
      fact.status = fact.review.verdict;
      renderRow(fact);
    }
    requestAnimationFrame(filters.updateCounts); // After the next fact has been requested.
  }

  const page = el(
    "div",
    { class: "queue" },
    el("div", { class: "switch" }, createButton("List and filters", () => page.classList.toggle("listing")), filters.progress),
    el(
      "aside",
      {},
      filters.node,
      el("div", { class: "selection" }, el("label", {}, selection.selectAllCheckbox, " Select all listed"), selection.actions),
      el("div", { class: "rows" }, topControls, list, bottomControls),
    ),
    panel.node,
  );
  const [moveDown, moveUp] = [() => moveCursor(1), () => moveCursor(-1)];
  bindKeys({ j: moveDown, ArrowDown: moveDown, k: moveUp, ArrowUp: moveUp, x: () => current?.checkbox.click() }, signal);
  addEventListener("verdictchange", handleVerdictChange, { signal });
  addEventListener("verdicts", filters.updateCounts, { signal });
  signal.addEventListener("abort", () => clearTimeout(debounceTimer));
  return { title: "Queue", node: page, onShown: () => loadQueue(query.at) };
}
