// Beside the review: how many are labelled, how the learning goes, and the score.

import { $, count, el, problem } from "./view.js";

const points = (share) => Math.round(100 * share);

export function showProgress({ train, test, skipped, left, score, rounds, learning, failure, can_learn }) {
  const counts = { "to learn from": train, "to test on": test, skipped, left };
  $("#counts").replaceChildren(
    ...Object.entries(counts).map(([name, number]) => el("div", el("dt", name), el("dd", number.toLocaleString("en")))),
  );
  $("#learn").disabled = Boolean(learning) || !can_learn;

  const bar = $("progress");
  const [stage, done, total] = learning ?? [];
  bar.hidden = !learning;
  if (total) bar.value = done / total;
  else bar.removeAttribute("value");
  const last = rounds.at(-1);
  const news = learning
    ? `Learning (${stage}). You can go on labelling.`
    : last && `Learned from ${count(last.reviews, "review")}, and saved as revision ${last.revision}.`;
  const line = failure ? problem(new Error(`Nothing was saved. ${failure}`)) : el("p.quiet", news);
  if (line.textContent !== $("#learning").textContent) $("#learning").replaceChildren(line); // It is read aloud.

  $("#score").replaceChildren(...(score ? scores(score, rounds) : [el("p.quiet", NO_SCORE)]));
}

const NO_SCORE = "None yet. One review in five is kept for testing, and is never learned.";
const MEANING = "F1, out of 100. An opinion counts only if its words, its thing and its label all match yours.";

function scores(now, rounds) {
  const scored = rounds.filter(({ after }) => after);
  const past = scored.map(({ reviews, after }) => point(`After ${reviews.toLocaleString("en")}`, after));
  const { before, after } = scored.at(-1) ?? {};
  const range = `likely ${points(now.low)} to ${points(now.high)}, on ${count(now.reviews, "review")}`;
  const change = before && `The last round took it from ${points(before.f1)} to ${points(after.f1)} on the same reviews.`;
  return [
    el("p", el("span.figure", points(now.f1)), " ", el("span.quiet", range)),
    el("div.points", scored[0]?.before && point("At first", scored[0].before), past, point("Now", now)),
    el("p.quiet", change),
    el("small", MEANING),
  ];
}

function point(name, { f1, low, high, reviews }) {
  const [span, dot] = [el("span"), el("i")];
  Object.assign(span.style, { left: `${100 * low}%`, width: `${100 * (high - low)}%` });
  dot.style.left = `${100 * f1}%`;
  const title = `${points(low)} to ${points(high)}, on ${count(reviews, "review")}`;
  return [el("span.quiet", name), el("span.range", { title, role: "img", ariaLabel: title }, span, dot), el("span", points(f1))];
}
