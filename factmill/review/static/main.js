// Renders the page that the URL fragment names.

import { discardStaleResults, onReconnect } from "./api.js";
import { buildHref, createNote, createPage, setChildren, setTitle, showMessage } from "./dom.js";
import { bindKeys, showKeys } from "./keys.js";
import { renderAskPage } from "./pages/ask.js";
import { renderDocumentPage } from "./pages/document.js";
import { renderEntityPage } from "./pages/entity.js";
import { renderExportPage } from "./pages/export.js";
import { renderFactPage } from "./pages/fact.js";
import { renderNeedsReviewPage } from "./pages/needs_review.js";
import { renderNewEntitiesPage } from "./pages/new_entities.js";
import { renderOverviewPage } from "./pages/overview.js";
import { renderQueuePage } from "./pages/queue.js";
import { renderSearchPage } from "./pages/search.js";
import { renderWithdrawnPage } from "./pages/withdrawn.js";
import { resumeUnconfirmed } from "./verdicts.js";
import { markPageRendered, readWorkspace, watchWorkspace, workspace } from "./workspace.js";

// Each gets the URL's parameters, and a signal that is aborted when the page is left.
// It resolves to its `node` and `title`, and may add `onShown`.
const PAGES = {
  queue: renderQueuePage,
  fact: renderFactPage,
  entity: renderEntityPage,
  document: renderDocumentPage,
  search: renderSearchPage,
  "new-entities": renderNewEntitiesPage,
  "needs-review": renderNeedsReviewPage,
  withdrawn: renderWithdrawnPage,
  ask: renderAskPage,
  overview: renderOverviewPage,
  export: renderExportPage,
};

const main = document.querySelector("main");
const search = document.querySelector("#search");
const buildPage = discardStaleResults(async (page, query, signal) => page(query, signal));
let pageController;

async function renderCurrentPage() {
  pageController?.abort();
  pageController = new AbortController();
  main.inert = true;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const [, requestedName, parameters] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const name = Object.hasOwn(PAGES, requestedName) ? requestedName : "queue";
  const query = Object.fromEntries(new URLSearchParams(parameters));
  const { signal } = pageController;
  const renderErrorPage = ({ message }) => {
    onReconnect(renderCurrentPage, signal);
    return { title: "Cannot be shown", node: createPage("This cannot be shown", createNote(message)) };
  };
  const { title, node, onShown } = await buildPage(PAGES[name], query, signal).catch(renderErrorPage);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash.split("?")[0] === `#${name}` ? "page" : null;
  if (document.activeElement !== search) search.value = name === "search" ? (query.text ?? "") : "";
  setTitle(title);
  setChildren(main, node).scrollTop = 0;
  main.inert = false;
  markPageRendered();
  await onShown?.();
}

addEventListener("unhandledrejection", ({ reason }) => showMessage(reason.message, "error"));
watchWorkspace();
await readWorkspace();
document.querySelector("#workspace").textContent = workspace.workspace;
document.querySelector("#keys").addEventListener("click", showKeys);
search.addEventListener("input", () => {
  const navigate = location.hash.startsWith("#search") ? "replace" : "assign";
  location[navigate](buildHref("search", { text: search.value }));
});
bindKeys({ "/": () => search.select(), "?": showKeys });
await resumeUnconfirmed();
addEventListener("hashchange", renderCurrentPage);
renderCurrentPage();
