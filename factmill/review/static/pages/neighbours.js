// An SVG graph of an entity and its neighbours.

import { buildHref, el } from "../dom.js";
import { formatFact, getRelationName, isValue } from "../formatting.js";

const MAX_NEIGHBOURS = 12;
const SIDE_WIDTH = 380; // The width on each side of the entity. A narrow screen has one side.
const ROW_HEIGHT = 44;
const MIN_SCORE = 0.5;

const truncateText = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

function renderEdge(id, fact, side, y) {
  const isOutgoing = fact.head_id === id;
  const [otherId, other] = isOutgoing ? [fact.tail_id, fact.tail] : [fact.head_id, fact.head];
  const x = side * 200;
  const name = getRelationName(fact.relation);
  const onclick = () => !isValue(otherId) && location.assign(buildHref("entity", { id: otherId }));
  return el(
    "g",
    { class: `edge ${fact.status ?? "kb"}`, onclick },
    el("title", {}, formatFact(fact)),
    el("polyline", { points: `0,0 ${side * 70},${y} ${x},${y}` }),
    el("circle", { cx: x, cy: y, r: 4 }),
    el("text", { x: side * 135, y: y - 6, "text-anchor": "middle" }, isOutgoing === side > 0 ? `${truncateText(name, 17)} →` : `← ${truncateText(name, 17)}`),
    el("text", { class: "name", x: x + side * 10, y: y + 4, "text-anchor": side > 0 ? "start" : "end" }, truncateText(other, 22)),
  );
}

// Draws the KB `triples` and the accepted or likely `facts`. Returns null if there are none.
export function renderNeighbours(entity, triples, facts) {
  const newFacts = facts.filter(({ status, score }) => status === "accepted" || (status === "proposed" && score >= MIN_SCORE));
  const kbTriples = triples.slice(0, Math.max(MAX_NEIGHBOURS / 2, MAX_NEIGHBOURS - newFacts.length));
  const edges = [...kbTriples, ...newFacts].slice(0, MAX_NEIGHBOURS);
  if (!edges.length) return null;
  const sides = innerWidth > 2 * SIDE_WIDTH ? [1, -1] : [1];
  const rowCount = Math.ceil(edges.length / sides.length);
  const left = sides.length > 1 ? SIDE_WIDTH : 10;
  const getRowY = (index) => (Math.floor(index / sides.length) - (rowCount - 1) / 2) * ROW_HEIGHT;
  const height = rowCount * ROW_HEIGHT + 20;
  const svg = el(
    "svg",
    { class: "neighbours", viewBox: `${-left} ${-height / 2} ${left + SIDE_WIDTH} ${height}`, width: left + SIDE_WIDTH, role: "img", "aria-label": `Neighbours of ${entity.name}` },
    edges.map((fact, index) => renderEdge(entity.entity_id, fact, sides[index % sides.length], getRowY(index))),
    el("circle", { class: "head", r: 9 }, el("title", {}, entity.name)),
  );
  const caption = `Up to ${MAX_NEIGHBOURS} neighbours of ${entity.name}. Grey: in the KB. Green: accepted. Dashed: proposed, with a score of ${MIN_SCORE} or more.`;
  return el("figure", { class: "card" }, svg, el("figcaption", {}, caption));
}
