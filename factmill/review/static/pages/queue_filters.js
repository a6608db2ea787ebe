// The queue's filters, and the review progress of the matching facts.

import { discardStaleResults, getJson } from "../api.js";
import { createButton, createField, createSelect, el, setChildren } from "../dom.js";
import { formatCount, getRelationName, listRelationOptions } from "../formatting.js";

const STATUSES = [
  ["", "To review"],
  ["decided", "Decided"],
  ["accepted", "Accepted"],
  ["rejected", "Rejected"],
  ["all", "All new facts"],
  ["in_kb", "In the KB"],
];
const ORDERS = [["", "Highest score"], ["teaching", "Teaches most"], ["latest", "Latest verdict"]];
// The server's count fields that each status sums.
const COUNT_FIELDS = { "": ["proposed"], decided: ["accepted", "rejected"], all: ["proposed", "accepted", "rejected"] };
// These have no input control. They are set by links from other pages.
const LINK_FILTER_LABELS = { entity: "Entity", document: "Document", run: "Added by run" };

export function createQueueFilters(query, onChange) {
  const controls = {
    status: createSelect(STATUSES),
    relation: createSelect([["", "All"], ...listRelationOptions()]),
    order: createSelect(ORDERS),
    name: el("input", { type: "search", placeholder: "Name or id", autocomplete: "off" }),
    min_score: el("input", { type: "number", min: 0, max: 1, step: "any", placeholder: "0" }),
  };
  const labels = { status: "Status", relation: "Relation", order: "Order", name: "Entity", min_score: "Score from" };
  const linkFilters = Object.fromEntries(Object.keys(LINK_FILTER_LABELS).map((name) => [name, query[name]]));
  const progress = el("div", { class: "progress" });
  const loadProgress = discardStaleResults(() => getJson("progress", getValues()));

  function getValues() {
    const controlValues = Object.entries(controls).map(([name, control]) => [name, control.value.trim()]);
    return Object.fromEntries([...controlValues, ...Object.entries(linkFilters)].filter(([, value]) => value));
  }

  function createChip(name) {
    const removeFilter = ({ currentTarget }) => {
      currentTarget.remove();
      delete linkFilters[name];
      onChange(name);
    };
    return createButton(`${LINK_FILTER_LABELS[name]}: ${linkFilters[name]} ✕`, removeFilter, { className: "chip" });
  }

  async function updateCounts() {
    const { relations } = await loadProgress();
    const { status = "", relation } = getValues();
    const filterByRelation = (id) => relations.filter((row) => !id || row.relation === id);
    const sumCounts = (id, names) => filterByRelation(id).reduce((total, row) => total + names.reduce((n, name) => n + row[name], 0), 0);
    for (const option of controls.relation.options) {
      option.text = `${option.value ? getRelationName(option.value) : "All"} (${formatCount(sumCounts(option.value, COUNT_FIELDS[status] ?? [status]))})`;
    }
    const [proposed, accepted, rejected] = COUNT_FIELDS.all.map((name) => sumCounts(relation, [name]));
    setChildren(
      progress,
      el("span", {}, el("b", {}, `${formatCount(proposed)} left`), ` · ${formatCount(accepted)} accepted · ${formatCount(rejected)} rejected`),
      el("progress", { value: accepted + rejected, max: proposed + accepted + rejected || 1, "aria-label": "Decided" }),
    );
  }

  // A relation that has left the KB must still filter the queue, and appear in the control.
  if (query.relation && !listRelationOptions().some(([id]) => id === query.relation)) {
    controls.relation.append(el("option", { value: query.relation }, query.relation));
  }
  for (const [name, control] of Object.entries(controls)) {
    control.value = query[name] ?? "";
    control.addEventListener("input", () => onChange(name));
  }
  const node = el(
    "div",
    { class: "filters" },
    Object.entries(controls).map(([name, control]) => createField(labels[name], control, name)),
    el("div", { class: "chips" }, Object.keys(LINK_FILTER_LABELS).filter((name) => linkFilters[name]).map(createChip)),
  );
  return { node, progress, getValues, updateCounts };
}
