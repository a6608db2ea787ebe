// The verdicts and decisions that no longer apply, each with its cause.

import { createButton, createCard, createLink, createNote, createPage, createTag, el, rerenderPage } from "../dom.js";
import { formatCount, formatFact, getTriple } from "../formatting.js";
import { loadPagedTable } from "../paged_table.js";
import { buildChange, isSaving, submitVerdicts } from "../verdicts.js";

async function reopenFact(fact) {
  if (isSaving()) return;
  await submitVerdicts([buildChange(fact, "proposed")]);
  rerenderPage();
}

export async function renderNeedsReviewPage() {
  const [verdicts, decisions] = await Promise.all([
    loadPagedTable("unapplied_verdicts", {}, {
      header: ["Fact", "Verdict", ""],
      cells: (row) => [
        [createLink("fact", getTriple(row), formatFact(row)), el("small", {}, `It ${row.problem}.`)],
        [createTag(row.verdict, row.verdict), el("small", {}, `Line ${row.line}`)],
        createButton("Reopen", () => reopenFact(row)),
      ],
      empty: "None.",
    }),
    loadPagedTable("skipped_decisions", {}, { header: ["Line", "Problem"], cells: (row) => [row.line, row.reason], empty: "None." }),
  ]);
  const node = createPage(
    "Needs review",
    createNote("These verdicts are not applied, and their facts are not exported. Open a fact to judge it again, or reopen it to drop its verdicts."),
    createCard(`Verdicts (${formatCount(verdicts.total)})`, verdicts.node),
    createCard([`Decisions on entities, at the last run (${formatCount(decisions.total)})`, createLink("new-entities", {}, "See all decisions")], decisions.node),
  );
  return { title: "Needs review", node };
}
