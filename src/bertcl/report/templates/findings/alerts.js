// What must be seen first: every kind of harm that was reported, and the problems that are new or worse.

import { counted, el, firstFew, joined, named, note, number, percent } from "./dom.js";
import { link, quotesLink } from "./query.js";
import { HARM_TITLES, NEGATIVE, about } from "./reviews.js";
import { clauseOf } from "./tables.js";
import { harmed, other, topics } from "./topics.js";

const MOST_RISEN = 4;
const MOST_NAMED = 3; // topics or rows, under one kind of harm
const LONGEST_QUOTE = 140;

export function alertsSection() {
  const harms = [...harmed].sort(([, a], [, b]) => b.length - a.length);
  const risen = about.alerts.filter(({ kind, topic }) => kind !== "harm" && topics[topic].now !== other);
  if (!harms.length && !risen.length) {
    const since = about.baseline ? ", and no problem is new or worse beyond chance" : "";
    return about.is_polar && about.reviews > 0 && el("p.all-clear", el("b", "No alerts. "), `The model marked no report of harm${since}.`);
  }
  const lists = [harms.length > 0 && el("ul", harms.map(harmAlert)), risen.length > 0 && firstFew(el("ul"), risen, MOST_RISEN, riseAlert)];
  return el("section.card.alerts", { id: "alerts" }, el("h2", "Alerts"), lists);
}

const alertRow = (tag, title, detail) => el("li", el("span.tag", tag), el("div", el("p", title), detail));
const andMore = (items) => [joined(items.slice(0, MOST_NAMED), ", "), items.length > MOST_NAMED && ` and ${number(items.length - MOST_NAMED)} more`];

/** No edit hides one. A topic that is dropped still reported it. */
function harmAlert([harm, reports]) {
  const count = new Set(reports.map(({ review }) => review)).size;
  const byTopic = [...Map.groupBy(reports, ({ mention }) => mention.topic)].sort(([, a], [, b]) => b.length - a.length);
  const names = byTopic.filter(([topic]) => topic.isRanked).map(([topic]) => named(topic.name));
  const title = el("b", quotesLink({ harm }, `${HARM_TITLES[harm] ?? harm}: ${counted(count, "report")}`));
  return alertRow("Harm", [title, names.length > 0 && el("span.note", " ", andMore(names))], evidence(harm, byTopic[0][1][0]));
}

/** The latest report in its largest topic, or without quotes the rows to look up. */
function evidence(harm, { review, mention }) {
  if (!about.quotes) {
    const rows = [...new Set(about.alerts.flatMap((each) => (each.harm === harm ? each.reviews : [])))].sort((a, b) => a - b);
    return note(rows.length > 1 ? "Rows " : "Row ", andMore(rows.map(number)));
  }
  const letters = [...clauseOf(review, mention)];
  return el("p.words", el("q", { dir: "auto" }, letters.slice(0, LONGEST_QUOTE).join(""), letters.length > LONGEST_QUOTE && "…"));
}

function riseAlert({ kind, topic: id }) {
  const topic = topics[id];
  const { baseline, negative } = topic.found;
  const now = `${percent(negative / about.reviews)} of reviews (${number(negative)})`;
  const told = kind === "new" ? `in ${now}` : `from ${percent(baseline.before)} to ${now}`;
  const title = el("b", link({ topic: id, label: NEGATIVE }, named(topic.name)));
  const edited = topic.into ? [", now part of ", named(topic.now.name)] : topic.isChanged && ", before your edits";
  return alertRow(kind === "new" ? "New" : "Worse", [title, " ", el("span.note", told, edited)]);
}
