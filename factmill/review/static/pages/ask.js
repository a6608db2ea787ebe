// The forms for `explain` and `try`.

import { postJson } from "../api.js";
import { createTripleForm } from "../correction.js";
import { buildHref, createCard, createField, createNote, createPage, createPrimaryButton, createTable, createTag, el, setChildren } from "../dom.js";
import { formatScore, getRelationName } from "../formatting.js";

function renderExplainCard() {
  const form = createTripleForm();
  const explain = createPrimaryButton("Explain", () => location.assign(buildHref("fact", form.getValue())));
  explain.disabled = true;
  form.node.addEventListener("entitychange", () => (explain.disabled = !form.getValue()));
  return createCard("Why is a fact missing?", createNote("See its evidence, or the step that lost it. You can accept it there."), form.node, explain);
}

function renderTryCard() {
  const text = el("textarea", { rows: 5, dir: "auto" });
  const result = el("div", { class: "try-result" });
  const renderCells = (row) => [formatScore(row.score), row.head, getRelationName(row.relation), [row.tail, " ", row.in_kb && createTag("in the KB", "head")], row.evidence];

  async function extractFacts() {
    submitButton.disabled = true;
    setChildren(result, createNote("Reading … The first text takes a while, since the model has to be loaded."));
    try {
      const { facts, names } = await postJson("try_text", { text: text.value });
      setChildren(
        result,
        createNote(names.length ? `Names found: ${[...new Set(names)].join(", ")}.` : "No name was found."),
        facts.length ? createTable(["Score", "Head", "Relation", "Tail", "Evidence"], facts.map(renderCells)) : createNote("No fact was found."),
      );
    } catch (error) {
      setChildren(result, el("p", { class: "error" }, error.message));
    }
    submitButton.disabled = false;
  }

  const submitButton = createPrimaryButton("Find facts", extractFacts);
  return createCard("Try a text", createNote("The live model reads it. Nothing is stored."), createField("Text", text), submitButton, result);
}

export const renderAskPage = () => ({ title: "Ask", node: createPage("Ask", renderExplainCard(), renderTryCard()) });
