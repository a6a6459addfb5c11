// One review: its answer, or every domain's.

import { answer, settingsOf } from "./api.js";
import { $, bar, chip, confidence, el, marked, percent, problem, table, tone } from "./view.js";

const FLAGS = {
  "aspect not in text": "The aspect does not occur in the review, so treat this answer with care.",
  "unlike every known domain": "This review is unlike every domain that the model knows.",
};

/** `loadDomains` gives the domains as they are now. */
export function setUpAsking(loadDomains) {
  const form = $("#ask-form");
  const output = $("#answer");
  let latest;

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    latest?.abort();
    const { signal } = (latest = new AbortController());
    const item = { text: form.elements.text.value, aspect: form.elements.aspect.value.trim() };
    const settings = settingsOf(form);
    const ask = async (domain) => (await answer([item], !item.aspect, { ...settings, domain }, signal))[0];

    output.ariaBusy = "true";
    const work = event.submitter?.name === "compare" ? compare(loadDomains, ask) : ask(settings.domain).then(single);
    const content = await work.catch(problem);
    if (signal.aborted) return;
    output.replaceChildren(content);
    output.ariaBusy = "false";
    output.scrollIntoView({ block: "nearest" });
  });

  form.elements.text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}

function single(result) {
  return el(
    "div",
    result.aspects ? analysis(result) : prediction(result),
    result.flags.map((flag) => el("p.flag", FLAGS[flag] ?? flag)),
    el("p.quiet.source", "Answered by ", el("bdi", result.domain), `, revision ${result.revision}`),
  );
}

function prediction({ text, aspect, label, scores }) {
  const ranked = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  return [
    marked(text, []),
    el("p.verdict", el("bdi", aspect), chip(label)),
    el("div.scores", ranked.map(([name, share]) => [el("bdi", name), bar(share, tone(name)), el("span", percent(share))])),
  ];
}

function analysis({ text, aspects }) {
  const rows = aspects.map((each) => [
    el("bdi", each.aspect),
    chip(each.label),
    bar(confidence(each), tone(each.label)),
    el("span", percent(confidence(each))),
  ]);
  return [marked(text, aspects), rows.length ? el("div.scores.found", rows) : el("p.quiet", "No aspect was found.")];
}

async function compare(loadDomains, ask) {
  const domains = await loadDomains();
  const rows = await Promise.all(
    domains.map(async ({ name }) => [el("bdi", name), await ask(name).then(brief, unable)]),
  );
  return el("div.comparison", table(["Domain", "Answer"], rows));
}

function brief(result) {
  if (!result.aspects) {
    const sureness = confidence(result);
    return el("div.scores", chip(result.label), bar(sureness, tone(result.label)), el("span", percent(sureness)));
  }
  const chips = result.aspects.map(({ aspect, label }) => chip(label, `${aspect}: ${label}`));
  return chips.length ? el("div.chips", chips) : el("span.quiet", "No aspect found");
}

/** One domain may lack a category, or not find aspects at all. The others still answer. */
function unable(error) {
  if (error.status !== 422) throw error;
  return el("span.quiet", error.message);
}
