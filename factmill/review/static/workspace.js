// The workspace's state, polled while the page is open.
//
// It dispatches two events on the window: "verdicts" when the verdict files change, and "runs" when a run
// starts, fails or publishes.

import { getJson } from "./api.js";
import { createButton, createLink, rerenderPage, setChildren } from "./dom.js";

const POLL_INTERVAL_MS = 3000;

export const workspace = {};

let renderedRunId; // The published run when the current page was rendered.
let noticeText;
let isPolling = false;

export async function readWorkspace() {
  const previous = { ...workspace };
  Object.assign(workspace, await getJson("state"));
  const getRunState = ({ run_id, last_run }) => [run_id, last_run?.run_id, last_run?.status].join();
  if (previous.verdicts_version !== workspace.verdicts_version) dispatchEvent(new Event("verdicts"));
  if (getRunState(previous) !== getRunState(workspace)) dispatchEvent(new Event("runs"));
  renderedRunId ??= workspace.run_id;
  updateRunNotice();
}

export function markPageRendered() {
  renderedRunId = workspace.run_id;
  updateRunNotice();
}

function showNotice(text, className, ...actions) {
  if (text === noticeText) return;
  noticeText = text;
  setChildren(document.querySelector("#notice"), text, actions).className = className;
}

// A new run never replaces the displayed fact: the user chooses when to load it.
function updateRunNotice() {
  const { run_id, last_run } = workspace;
  const runsLink = createLink("overview", {}, "See the runs");
  if (run_id !== renderedRunId) {
    const loadButton = createButton("Load it", rerenderPage);
    showNotice(`Run ${run_id} has published.`, "", loadButton, createLink("queue", { run: run_id }, "Review what it added"));
  } else if (last_run?.status === "running") {
    showNotice(`Run ${last_run.run_id} is going. You can review meanwhile.`, "");
  } else if (last_run && last_run.status !== "completed") {
    const outcome = last_run.status === "failed" ? "failed" : "was interrupted";
    showNotice(`The last run ${outcome}. You see the facts of run ${run_id}.`, "error", runsLink);
  } else if (workspace.needs_review_count && !workspace.problem) {
    showNotice(`Verdicts and decisions that need review: ${workspace.needs_review_count}.`, "error", createLink("needs-review", {}, "See them"));
  } else {
    showNotice(workspace.problem ?? "", "error");
  }
}

async function pollWorkspace() {
  if (isPolling || document.hidden) return;
  isPolling = true;
  await readWorkspace().catch((error) => showNotice(error.message, "error"));
  isPolling = false;
}

export function watchWorkspace() {
  setInterval(pollWorkspace, POLL_INTERVAL_MS);
  addEventListener("focus", pollWorkspace);
}
