// A topic's share of the reviews in each group of a column.

import { el, field, fill, firstFew, named, note, number, option, percent } from "./dom.js";
import { topicOptions } from "./dialogs.js";
import { quotesLink } from "./query.js";
import { NEGATIVE, about, toneOf } from "./reviews.js";
import { everything, stillTested, topics } from "./topics.js";

const Z = 1.959964; // for an interval of 95%
const FEW_REVIEWS = 10; // Smaller groups come last, as in the summary.
const MOST_GROUPS = 8;
const MOST_STANDING_OUT = 4;

const compared = new Map(); // The topic that was chosen for each column, which stays chosen after an edit.

export function groupsSection(column, at) {
  const menu = el("select", about.is_polar && option(everything.name, ""), topicOptions());
  const table = el("div");
  const show = () => {
    compared.set(at, menu.value);
    const topic = topics[menu.value] ?? everything;
    fill(table, groupTable(at, topic, topic === everything ? NEGATIVE : topic.mainLabel));
  };
  menu.selectedIndex = Math.max(
    0,
    [...menu.options].findIndex(({ value }) => value === compared.get(at)),
  );
  menu.onchange = show;
  show();
  const side = about.is_polar && el("div", el("h3", "What stands out"), standingOut(column, at));
  const body = el("div.halves", el("div.screen", field("Compare", menu), table), side);
  return el(`section.card.groups${side ? "" : ".screen"}`, el("h2", "By ", named(column.name)), body);
}

/** Groups rank by the low end of their interval, since a small group's share is mostly luck. */
export function groupTable(at, topic, label) {
  const { name, groups, sizes, differences } = about.columns[at];
  const counts = groups.map(() => 0);
  for (const review of topic.reviews(label)) counts[review.groups[at]]++;
  const tested =
    label === NEGATIVE && topic.isTested ? differences.filter((each) => (each.topic ?? undefined) === topic.id) : [];
  const differs = new Map(tested.map((each) => [each.group, each.differs]));
  const rows = sizes
    .map((size, group) => ({ group, size, count: counts[group], ...wilson(counts[group], size) }))
    .sort((a, b) => (a.size < FEW_REVIEWS) - (b.size < FEW_REVIEWS) || b.low - a.low || b.size - a.size);
  const large = rows.filter(({ size }) => size >= FEW_REVIEWS);
  const scale = (large.length ? large : rows).reduce((most, { high }) => Math.max(most, high), 0);
  const show = ({ group, size, count, low, high }) => {
    const range = el("div.range", { role: "img", ariaLabel: `95% interval ${percent(low)} to ${percent(high)}` });
    range.title = range.ariaLabel;
    for (const [key, share] of Object.entries({ low, high, share: count / size }))
      range.style.setProperty(`--${key}`, Math.min(1, share / scale));
    const figure = `${number(count)} of ${number(size)}`;
    return el(
      "tr",
      el("th", { scope: "row" }, named(groups[group])),
      el("td", range),
      el(
        "td",
        el("b", percent(count / size)),
        differs.has(group) && arrow(differs.get(group), `${differs.get(group)} than the rest`),
      ),
      el("td.note", count ? quotesLink({ topic: topic.id, label, [`group${at}`]: group }, figure) : figure),
    );
  };
  const [body, more] = firstFew(el("tbody"), rows, MOST_GROUPS, show);
  const head = el(
    "thead.unseen",
    el(
      "tr",
      [name, "interval", "share", "reviews"].map((title) => el("th", title)),
    ),
  );
  const legend = ["Each line is a 95% interval.", differs.size > 0 && " An arrow marks a difference beyond chance."];
  return [el(`table.by-group.${toneOf(label)}`, head, body), more, note(legend)];
}

export function arrow(direction, ariaLabel) {
  return el(
    `span.arrow.${direction}`,
    ariaLabel ? { role: "img", ariaLabel } : { ariaHidden: "true" },
    direction === "worse" ? "▲" : "▼",
  );
}

function wilson(count, size) {
  const half = Z * Math.sqrt((count * (size - count)) / size + Z ** 2 / 4);
  const [low, high] = [-half, half].map((side) => (count + Z ** 2 / 2 + side) / (size + Z ** 2));
  return { low: count ? low : 0, high };
}

function standingOut({ groups, differences }, at) {
  const [worse, voided] = stillTested(differences.filter(({ differs }) => differs === "worse"));
  const show = ({ group, topic, complaint_share: share, rest }) => {
    const figure = quotesLink({ topic, label: NEGATIVE, [`group${at}`]: group }, `${percent(share)} complain`);
    const what = topic !== null && [" of “", named(topics[topic].name), "”"];
    return el("li", el("b", named(groups[group])), ": ", figure, what, `, against ${percent(rest)} of the rest.`);
  };
  if (!worse.length) return note(voided || "No group complains more than the rest beyond chance.");
  worse.sort((a, b) => b.low - b.rest - (a.low - a.rest));
  return [firstFew(el("ul.sentences"), worse, MOST_STANDING_OUT, show), note(voided)];
}
