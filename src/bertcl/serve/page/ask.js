// One review: its answer, or every domain's.

import { answer, settingsOf } from "./api.js";
import { $, bar, caption, chip, confidence, el, marked, percent, problem, table, tone, verdicts } from "./view.js";
import { plain } from "./words.js";

const FLAGS = {
  "aspect not in text": "The aspect does not occur in the review, so treat this answer with care.",
  "unlike every known domain": "This review is unlike every domain that the model knows.",
  "only the start of the text was read": "The review is long, and only its start was read.",
};

const warnings = (flags) => [...new Set(flags)].map((flag) => el("p.flag", FLAGS[flag] ?? flag));

/** `loadDomains` gives the domains as they are now. */
export function setUpAsking(loadDomains) {
  const form = $("#ask-form");
  const output = $("#answer");
  let latest, asked;

  async function respond(comparing, signal) {
    const item = { text: form.elements.text.value, aspect: form.elements.aspect.value.trim() };
    const settings = settingsOf(form);
    if (!item.text.trim()) throw new Error("Type or paste a review first.");
    if (item.aspect && settings.aspects.length) throw new Error("Fill in “Aspect” or “Categories”, but not both.");
    const ask = async (domain) => (await answer([item], !item.aspect, { ...settings, domain }, signal))[0];
    return comparing ? compare(loadDomains, ask) : single(await ask(settings.domain));
  }

  const choices = () => String(new URLSearchParams(new FormData(form)));
  const showIfStale = () => output.classList.toggle("stale", Boolean(asked) && asked !== choices());
  form.addEventListener("input", showIfStale);

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    latest?.abort();
    const { signal } = (latest = new AbortController());
    const mine = choices();
    output.ariaBusy = "true";
    const content = await respond(event.submitter?.name === "compare", signal).catch(problem);
    if (signal.aborted) return;
    const failed = content.matches(".error");
    asked = failed ? null : mine;
    if (failed && (form.elements.aspects.value || form.elements.floor.value)) $("#ask-form details").open = true;
    output.replaceChildren(content, el("p.flag.if-stale", "This answers what you asked before. Press “Answer” again."));
    showIfStale();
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
    warnings(result.flags),
    el("p.quiet.source", "Answered by ", el("bdi", result.domain), `, revision ${result.revision}`),
  );
}

function prediction({ text, aspect, label, scores }) {
  const ranked = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  return [
    marked(text),
    el("p.verdict", el("bdi", aspect), chip(label)),
    el("div.scores", ranked.map(([name, share]) => [el("bdi", name), bar(share, tone(name)), el("span", percent(share))])),
  ];
}

function analysis(result) {
  const rows = verdicts(result).map((each) => [
    el("bdi", caption(each)),
    chip(each.label),
    bar(confidence(each), tone(each.label)),
    el("span", percent(confidence(each))),
  ]);
  return [marked(result.text, result), rows.length ? el("div.scores.found", rows) : el("p.quiet", "Nothing was found.")];
}

async function compare(loadDomains, ask) {
  const domains = await loadDomains();
  const results = await Promise.all(domains.map(({ name }) => ask(name).catch(unable)));
  const rows = results.map((result, index) => [
    el("bdi", domains[index].name),
    result instanceof Error ? el("span.quiet", plain(result.message)) : brief(result),
  ]);
  return el("div.comparison", table(["Domain", "Answer"], rows), warnings(results.flatMap(({ flags }) => flags ?? [])));
}

function brief(result) {
  if (!result.aspects) {
    const sureness = confidence(result);
    return el("div.scores", chip(result.label), bar(sureness, tone(result.label)), el("span", percent(sureness)));
  }
  const chips = verdicts(result).map((each) => chip(each.label, `${caption(each)}: ${each.label}`));
  return chips.length ? el("div.chips", chips) : el("span.quiet", "Nothing found");
}

/** One domain may lack a category, or not find aspects at all. The others still answer. */
function unable(error) {
  if (error.status !== 422) throw error;
  return error;
}
