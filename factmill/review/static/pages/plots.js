// The overview's two plots, from the counts for each hundredth of the score.

import { el } from "../dom.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];
const scaleX = (value) => 50 + 400 * value;
const scaleY = (value) => 250 - 235 * value;
const drawLine = (points, className) => el("polyline", { class: className, points: points.map(([a, b]) => `${scaleX(a)},${scaleY(b)}`).join(" ") });
const drawPoints = (points, className) => points.map(([a, b]) => el("circle", { class: className, cx: scaleX(a), cy: scaleY(b), r: 3.5 }));

export const sumBins = (bins, name) => bins.reduce((sum, bin) => sum + bin[name], 0);

function renderPlot(title, caption, xLabel, yLabel, ...marks) {
  const svg = el(
    "svg",
    { class: "plot", viewBox: "0 0 470 292", role: "img", "aria-label": `${yLabel} against ${xLabel}` },
    TICKS.map((tick) => [
      drawLine([[0, tick], [1, tick]], "grid"),
      el("text", { x: 42, y: scaleY(tick) + 4, "text-anchor": "end" }, String(tick)),
      el("text", { x: scaleX(tick), y: 268, "text-anchor": "middle" }, String(tick)),
    ]),
    el("text", { x: scaleX(0.5), y: 287, "text-anchor": "middle" }, xLabel),
    el("text", { transform: `translate(11 ${scaleY(0.5)}) rotate(-90)`, "text-anchor": "middle" }, yLabel),
    marks,
  );
  return el("figure", { class: "card" }, el("h2", {}, title), svg, el("figcaption", {}, caption));
}

export function renderPrecisionRecallPlot(bins) {
  const positiveCount = sumBins(bins, "n_agree");
  let rankedCount = 0;
  let hits = 0;
  const points = bins.filter((bin) => positiveCount && bin.n_held_out).map((bin) => [(hits += bin.n_agree) / positiveCount, hits / (rankedCount += bin.n_held_out)]);
  const caption =
    "Some of the KB's facts were hidden from training. Going down the scores, from left to right, more of them are found " +
    "and more errors come in. Higher is better. A true fact that the KB lacks counts as an error here.";
  return renderPlot("Does it find what the KB already knows?", caption, "Share found, of the hidden facts with a score (recall)", "Share in the KB (precision)", drawLine(points, "held-out"));
}

function computeCalibrationPoints(bins, hits, size) {
  return [...Array(10).keys()].flatMap((decile) => {
    const decileBins = bins.filter(({ bin }) => Math.floor(bin / 10) === decile);
    const count = sumBins(decileBins, size);
    const score = decileBins.reduce((sum, bin) => sum + ((bin.bin + 0.5) / 100) * bin[size], 0) / count;
    return count ? [[score, sumBins(decileBins, hits) / count]] : [];
  });
}

export function renderCalibrationPlot(bins) {
  const heldOutPoints = computeCalibrationPoints(bins, "n_agree", "n_held_out");
  const caption = [
    "If scores are true chances, the dots lie on the diagonal. ",
    el("span", { class: "reviewed" }, "Green"), ": the share of reviewed facts that were accepted. ",
    el("span", { class: "held-out" }, "Blue"), ": the share that the KB has, of facts that were hidden from training.",
  ];
  const marks = [drawLine([[0, 0], [1, 1]], "grid"), drawLine(heldOutPoints, "held-out"), drawPoints(heldOutPoints, "held-out"), drawPoints(computeCalibrationPoints(bins, "n_accepted", "n_reviewed"), "reviewed")];
  return renderPlot("Does a score mean what it says?", caption, "Score", "Share that is true", marks);
}
