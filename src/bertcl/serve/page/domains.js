// What the model has learned, in its table and in the forms' lists.

import { json } from "./api.js";
import { $, bar, chip, count, el, percent, table } from "./view.js";

const LEAST_COUPLING = 0.05;
const MOST_SOURCES = 3;
const COLUMNS = ["Domain", "Answers", "Rows", "Held-out accuracy", "Draws on", "Size"];

let shown;

export async function loadDomains() {
  const { revision, domains } = await json("v1/domains");
  const latest = JSON.stringify([revision, domains]); // After a restart, the same number can be another model's.
  if (latest !== shown) {
    shown = latest;
    $("#summary").textContent = `${count(domains.length, "domain")}, revision ${revision}`;
    $("#domains").replaceChildren(
      domains.length ? table(COLUMNS, domains.map(cells)) : el("p.quiet", "Nothing yet."),
    );
    for (const select of document.querySelectorAll("select[name=domain]")) offer(select, domains);
  }
  return domains;
}

/** A chosen domain that the model has lost stays chosen, so that no other answers in its place unasked. */
function offer(select, domains) {
  const chosen = select.value;
  const options = domains.map(({ name }) => new Option(name, name));
  if (chosen && !domains.some(({ name }) => name === chosen)) options.push(new Option(`Gone from the model: ${chosen}`, chosen));
  select.replaceChildren(new Option("Let the model choose", ""), ...options);
  select.value = chosen;
}

function cells(domain) {
  const { name, labels, rows, held_out, extracts, categories, revision, size, draws_on } = domain;
  const sources = Object.entries(draws_on)
    .filter(([other, share]) => other !== name && share >= LEAST_COUPLING)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_SOURCES);
  const skills = [extracts && "Finds aspects", categories.length && `Categories: ${categories.join(", ")}`];
  const notes = [`Taught in revision ${revision}`, ...["pinned", "distinct", "corrected"].filter((state) => domain[state])];
  return [
    [el("strong", el("bdi", name)), el("small", notes.filter(Boolean).join(", "))],
    [el("div.chips", labels.map((label) => chip(label))), el("small", skills.filter(Boolean).join(". "))],
    rows.toLocaleString("en"),
    held_out && !held_out.stale ? accuracy(held_out) : el("span.quiet", held_out ? "Out of date" : "Not measured"),
    sources.length
      ? sources.map(([other, share]) => el("div", el("bdi", other), " ", el("span.quiet", percent(share))))
      : el("span.quiet", "Only itself"),
    size < 1e6 ? `${Math.ceil(size / 1e3)}\u00a0kB` : `${(size / 1e6).toFixed(1)}\u00a0MB`,
  ];
}

function accuracy({ accuracy, accuracy_interval, rows, commonest }) {
  return [
    el("div.gauge", bar(accuracy), el("span", percent(accuracy))),
    el("small", `Likely ${accuracy_interval.map(percent).join(" to ")}, on ${count(rows, "row")}. The commonest label: ${percent(commonest)}`),
  ];
}
