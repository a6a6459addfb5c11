// What must be seen first: every kind of harm that was reported, and the problems that are new or worse.

import { counted, el, firstFew, joined, named, number, percent } from "./dom.js";
import { link, quotesLink } from "./query.js";
import { HARM_TITLES, NEGATIVE, about } from "./reviews.js";
import { clauseOf } from "./tables.js";
import { harmed, other, topics } from "./topics.js";

const MOST_RISEN = 4;
const MOST_NAMED = 3; // quotes, topics or rows, under one kind of harm
const MOST_QUOTES = 6; // under all kinds together
const LONGEST_QUOTE = 140;

export function alertsSection() {
  const harms = [...harmed].sort(([, a], [, b]) => b.length - a.length);
  const risen = about.alerts.filter(({ kind, topic }) => kind !== "harm" && topics[topic].now !== other);
  if (!harms.length && !risen.length) {
    const since = about.baseline ? ", and no problem is new or worse beyond chance" : "";
    return (
      about.is_polar &&
      about.reviews > 0 &&
      el("p.all-clear", el("b", "No alerts. "), `The model marked no report of harm${since}.`)
    );
  }
  const rows = [...harms.map(harmAlert), ...risen.map(riseAlert)];
  const list = firstFew(el("ul"), rows, harms.length + MOST_RISEN, (row) => row);
  return el("section.card.alerts", { id: "alerts" }, el("h2", "Alerts"), list);
}

const alertRow = (tag, title, detail) => el("li", el("span.tag", tag), el("div", el("p", title), detail));
const andMore = (items) => [
  joined(items.slice(0, MOST_NAMED), ", "),
  items.length > MOST_NAMED && ` and ${number(items.length - MOST_NAMED)} more`,
];

/** No edit hides one. A topic that is dropped still reported it. */
function harmAlert([harm, reports], _, harms) {
  const byReview = [...Map.groupBy(reports, ({ review }) => review).values()].map(([first]) => first);
  const title = el("b", quotesLink({ harm }, `${HARM_TITLES[harm] ?? harm}: ${counted(byReview.length, "report")}`));
  const shown = Math.min(MOST_NAMED, Math.max(1, Math.floor(MOST_QUOTES / harms.length)));
  return alertRow("Harm", title, about.quotes ? byReview.slice(0, shown).map(harmQuote) : whereToLook(harm, reports));
}

function harmQuote({ review, mention }) {
  const letters = [...clauseOf(review, mention)];
  return el(
    "p.words",
    el("q", { dir: "auto" }, letters.slice(0, LONGEST_QUOTE).join(""), letters.length > LONGEST_QUOTE && "…"),
  );
}

function whereToLook(harm, reports) {
  const names = [...new Set(reports.map(({ mention }) => mention.topic.name))].map(named);
  const rows = [...new Set(about.alerts.flatMap((each) => (each.harm === harm ? each.reviews : [])))].sort(
    (a, b) => a - b,
  );
  return el("p.words", andMore(names), rows.length > 1 ? ", in rows " : ", in row ", andMore(rows.map(String)));
}

function riseAlert({ kind, topic: id }) {
  const topic = topics[id];
  const { baseline, negative } = topic.found;
  const now = `${percent(negative / about.reviews)} of reviews (${number(negative)})`;
  const told = kind === "new" ? `In ${now}` : `From ${percent(baseline.before)} to ${now}`;
  const title = el("b", link({ topic: id, label: NEGATIVE }, named(topic.name)));
  const edited = topic.into ? [", now part of ", named(topic.now.name)] : topic.isChanged && ", before your edits";
  return alertRow(kind === "new" ? "New" : "Worse", title, el("p.words", told, edited));
}
