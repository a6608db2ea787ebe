// The precision estimates, the review progress and the runs.

import { getJson } from "../api.js";
import { createCard, createLink, createNote, createPage, createTable, createTag, el, setChildren } from "../dom.js";
import { formatCount, formatPercent, formatQuantity, formatThreshold, formatTime, getRelationName } from "../formatting.js";
import { loadPagedTable } from "../paged_table.js";
import { renderCalibrationPlot, renderPrecisionRecallPlot, sumBins } from "./plots.js";

const SCORE_RANGES = [[90, 100], [70, 90], [50, 70], [20, 50], [0, 20]]; // In hundredths of the score.
const MAX_LISTED_RELATIONS = 3;
const STATE_MESSAGES = { "needs training": "Not learned yet: type factmill train.", "too few examples": "Too few examples to learn it." };

const formatInterval = (row, name) => `${formatPercent(row[`${name}_low`])} to ${formatPercent(row[`${name}_high`])}`;

function renderPrecisionSummary(all, relations) {
  const trusted = relations.filter((row) => row.threshold !== null);
  const reachable = relations.filter((row) => row.threshold === null && row.n_needed <= row.n_open);
  const [nearest] = reachable.toSorted((a, b) => a.n_needed - b.n_needed);
  const targetText = `at least ${formatPercent(all.target)} right`;
  const thresholdTexts = trusted.slice(0, MAX_LISTED_RELATIONS).map((row) => `“${getRelationName(row.relation)}” from a score of ${formatThreshold(row.threshold)}`);
  if (trusted.length > MAX_LISTED_RELATIONS) thresholdTexts.push(`${formatCount(trusted.length - MAX_LISTED_RELATIONS)} more in the table below`);
  const sentences = [
    trusted.length
      ? `Verdicts show that facts are ${targetText} for ${thresholdTexts.join(", and for ")}.`
      : "No score can be trusted without review yet.",
    nearest && `A relation is trusted from a score once verdicts show that the facts above it are ${targetText}. The nearest to that is “${getRelationName(nearest.relation)}”: it takes at least ${formatQuantity(nearest.n_needed, "more verdict")} on its best facts, and more for each rejection.`,
    all.n_reviewed
      ? `Of ${formatQuantity(all.n_reviewed, "reviewed fact")}, ${formatPercent(all.reviewed)} were accepted. For facts like those, the true share is likely ${formatInterval(all, "reviewed")}.`
      : "No fact has been reviewed yet.",
    all.n_held_out > 0 &&
      `As a check that needs no review, some pairs of entities were hidden from training. The KB has ${formatPercent(all.agreement)} of the ${formatQuantity(all.n_held_out, "fact")} on them that score 0.5 or more (likely ${formatInterval(all, "agreement")}). That is only a guide to the facts that the KB lacks.`,
  ];
  return sentences.filter(Boolean).map((text, index) => el("p", { class: index === 0 && "lead" }, text));
}

function renderRangeCells([low, high], bins) {
  const rangeBins = bins.filter(({ bin }) => bin >= low && bin < high);
  const [reviewed, accepted] = [sumBins(rangeBins, "n_reviewed"), sumBins(rangeBins, "n_accepted")];
  return [`${low / 100} to ${high / 100}`, formatCount(sumBins(rangeBins, "n_open")), formatCount(reviewed), reviewed ? formatPercent(accepted / reviewed) : "–"];
}

function renderThresholdCell(row) {
  if (row.threshold !== null) {
    const threshold = formatThreshold(row.threshold);
    return [el("b", { class: "accepted" }, `From ${threshold}`), row.n_open_above > 0 && [": ", createLink("queue", { relation: row.relation, min_score: threshold }, `${formatCount(row.n_open_above)} left`)]];
  }
  if (row.state !== "learned") return STATE_MESSAGES[row.state] ?? row.state;
  const shortfallText = `Needs at least ${formatQuantity(row.n_needed, "more verdict")}`;
  return row.n_needed <= row.n_open ? shortfallText : `${shortfallText}, more than are left`;
}

const renderRelationCells = (row) => [
  getRelationName(row.relation),
  createLink("queue", { relation: row.relation }, formatCount(row.n_open)),
  formatCount(row.n_accepted),
  formatCount(row.n_rejected),
  renderThresholdCell(row),
  `${formatCount(row.n_aligned)} of ${formatCount(row.n_triples)}`,
  row.n_held_out ? `${formatPercent(row.agreement)} of ${formatCount(row.n_held_out)}` : "–",
];

const renderRunCells = (run) => [
  run.run_id,
  createTag(run.status, run.status),
  formatTime(run.started_at),
  run.command,
  "n_documents" in run.counts && formatCount(run.counts.n_documents),
  run.n_added ? createLink("queue", { run: run.run_id, status: "all" }, formatCount(run.n_added)) : "n_facts" in run.counts && "0",
  run.n_withdrawn ? createLink("withdrawn", { run: run.run_id }, formatCount(run.n_withdrawn)) : "n_facts" in run.counts && "0",
  run.message,
];

export async function renderOverviewPage(_, signal) {
  const header = ["Run", "Status", "Started", "Command", "Documents", "Facts added", "Withdrawn", "Message"];
  const loadRunTable = async () => (await loadPagedTable("runs", {}, { header, cells: renderRunCells, empty: "None." })).node;
  const [{ all, relations, bins }, firstRuns] = await Promise.all([getJson("overview"), loadRunTable()]);
  const runs = el("div", { class: "runs" }, firstRuns);
  addEventListener("runs", async () => setChildren(runs, await loadRunTable()), { signal });
  const node = createPage(
    "Overview",
    el(
      "div",
      { class: "columns" },
      createCard("How far the scores can be trusted", renderPrecisionSummary(all, relations)),
      createCard(
        ["By score", createLink("queue", { order: "teaching" }, "Review what teaches most")],
        createTable(["Score", "Left", "Reviewed", "Accepted"], SCORE_RANGES.map((range) => renderRangeCells(range, bins))),
      ),
    ),
    createCard(
      "By relation",
      createTable(["Relation", "Left", "Accepted", "Rejected", `Trusted (${formatPercent(all.target)} right)`, "Examples", "Check"], relations.map(renderRelationCells)),
      createNote("Examples: the KB's triples whose two entities share a passage, which is what the model learns from. Check: the share that the KB has, of the facts on hidden pairs that score 0.5 or more."),
    ),
    createCard("Runs", runs),
    el("div", { class: "columns" }, renderPrecisionRecallPlot(bins), renderCalibrationPlot(bins)),
  );
  return { title: "Overview", node };
}
