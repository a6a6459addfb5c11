// The first screen, and below it what changed, how groups differ, and what costs stars.

import { alertsSection } from "./alerts.js";
import { editTopic } from "./dialogs.js";
import { $, button, counted, el, fill, firstFew, joined, named, note, number, percent } from "./dom.js";
import { arrow, groupsSection } from "./groups.js";
import { link, quotesLink } from "./query.js";
import { NEGATIVE, POSITIVE, REQUEST, about, titleOf, toneOf } from "./reviews.js";
import { ANY, everything, ranking, sections, stillTested, topics } from "./topics.js";
import { trendChart } from "./trend.js";

const MOST_PROBLEMS = 10;
const MOST_BESIDE = 5; // requests, and kinds of praise
const MOST_CAUSES = 2;
const MOST_CHANGES = 3;
const MOST_COSTS = 5;
const COST_MEANS =
  "A cost is how much lower a review rates with that complaint, its others held equal. It is no proof of cause. ";
const NO_VERDICT = ["neutral", "unsure"];

export function showOverview() {
  const { is_polar: isPolar, trend, columns, stars } = about;
  const main = isPolar
    ? rankingCard("problems", "Main problems", NEGATIVE)
    : rankingCard("problems", "Most mentioned", ANY);
  const beside = [
    everything.count(REQUEST) > 0 && rankingCard("requests", "What people ask for", REQUEST),
    isPolar && everything.count(POSITIVE) > 0 && rankingCard("praise", "What people praise", POSITIVE),
  ].filter(Boolean);
  fill(
    $("#findings"),
    alertsSection(),
    el("div.rankings", el("div.stack", main), beside.length > 0 && el("div.stack", beside)),
    isPolar && remarksCard(),
    isPolar && trend && everything.count(NEGATIVE) > 0 && changesSection(),
    columns.map((column, at) => column.sizes.length > 0 && groupsSection(column, at)),
    isPolar && stars && starsSection(),
  );
}

export function shareBar(share) {
  const bar = el("span.bar");
  bar.style.setProperty("--share", share);
  return bar;
}

/** Its change since the baseline, or with no baseline the step that was found among these reviews. */
export function changeOf(topic) {
  const { baseline, new: isNew } = topic.found;
  const step = about.changes.find((each) => each.topic === topic.id);
  if (topic.isMerged) return (about.baseline || step) && el("span.note", "merged");
  if (isNew) return el("span.tag", "New");
  const direction = topic.isTested && (baseline ?? step)?.direction;
  const verdict = direction && [arrow(direction, direction), " "];
  if (baseline) return el(`span.${direction || "note"}`, verdict, `was ${percent(baseline.before)}`);
  return (
    direction &&
    el(`span.${direction}`, { title: `Since ${step.when}` }, verdict, direction === "worse" ? "rose" : "fell")
  );
}

function rankingCard(id, title, label) {
  const ranked = ranking(label);
  const isMain = id === "problems";
  const hasChanges = label === NEGATIVE && ranked.some(changeOf);
  const show = (topic) =>
    el(
      "li",
      el("div.name", link({ topic: topic.id, label }, named(topic.name))),
      isMain && el("p.note.why", label ? causes(topic, label) : labelCounts(topic)),
      isMain && shareBar(topic.count(label) / ranked[0].count(label)),
      el(
        "span.count",
        isMain && el("b", percent(topic.count(label) / about.reviews)),
        el("span", number(topic.count(label))),
      ),
      hasChanges && el("span.change", changeOf(topic)),
      editButton(topic),
    );
  const list = firstFew(el("ol.ranking"), ranked, isMain ? MOST_PROBLEMS : MOST_BESIDE, show);
  const heading = el(
    "header",
    el("h2", title),
    ranked.length > 0 && note(isMain ? "share and number of reviews" : "reviews"),
  );
  const legend =
    hasChanges && about.baseline && "“Was” is the share in the baseline, and an arrow marks a change beyond chance.";
  const isEmpty = label === NEGATIVE && !everything.count(label);
  const foot = isEmpty ? note("No complaint was found.") : note(joined([legend, ...unranked(label, isMain)], " "));
  return el(`section.card.${toneOf(label)}`, { id }, heading, ranked.length > 0 && list, foot);
}

function causes(topic, label) {
  const first = topic
    .reasonsFor(label)
    .filter(({ kind }) => kind === "cause")
    .slice(0, MOST_CAUSES);
  return joined(
    first.map(({ reason, count }) => [named(reason), ` (${number(count)})`]),
    ", ",
  );
}

export function labelCounts(topic) {
  const show = (label) => link({ topic: topic.id, label }, named(titleOf(label)), ` ${number(topic.count(label))}`);
  return joined(about.labels.filter((label) => topic.count(label)).map(show), " · ");
}

function unranked(label, isMain) {
  const [overall, other] = topics.filter(({ found }) => found.is_unranked);
  const say = (topic, what) =>
    topic.count(label) > 0 && [quotesLink({ topic: topic.id, label }, counted(topic.count(label), "review")), what];
  const parts = joined([say(overall, " with a bare verdict"), say(other, " with a remark in no topic")], ", and ");
  return parts.length && (isMain || !ranking(label).length) ? [["Not ranked: ", parts, "."]] : [];
}

function editButton(topic) {
  const edit = button("button.edit.screen", "✎", () => editTopic(topic));
  return Object.assign(edit, { value: topic.id, title: "Rename, merge or drop", ariaLabel: `Edit ${topic.name}` });
}

/** Topics in no ranking: those that were asked about, problems that have gone, and those with other labels. */
function remarksCard() {
  const hasSide = (topic) => [NEGATIVE, POSITIVE, REQUEST].some((label) => topic.count(label));
  const isAsked = ({ given, sheet, baseline }) => given && (!about.baseline || sheet.length > 0 || baseline);
  const isOwn = (topic) =>
    isAsked(topic.found) || about.labels.some((label) => !NO_VERDICT.includes(label) && topic.count(label));
  const rest = [...sections().values()].flat().filter((topic) => topic.isRanked && isOwn(topic) && !hasSide(topic));
  const show = (topic) =>
    el(
      "li",
      el("div.name", link({ topic: topic.id }, named(topic.name))),
      el("span.change", changeOf(topic)),
      el("span.count", number(topic.count(ANY))),
      editButton(topic),
    );
  const heading = el("header", el("h2", "Other topics"), note("reviews"));
  return (
    rest.length > 0 &&
    el("section.card.screen", { id: "remarks" }, heading, firstFew(el("ol.ranking"), rest, MOST_BESIDE, show))
  );
}

function changesSection() {
  const [changes, voided] = stillTested(about.changes);
  const show = (change) => {
    if (!change)
      return el("li", el("h3", everything.name), el("p", "On any topic or none"), trendChart(everything, NEGATIVE));
    const topic = topics[change.topic];
    const after = quotesLink({ topic: topic.id, label: NEGATIVE, from: change.since }, percent(change.after));
    const told = [
      arrow(change.direction, change.direction),
      ` From ${percent(change.before)} to `,
      after,
      ` since ${change.when}`,
    ];
    return el("li", el("h3", named(topic.name)), el("p", told), trendChart(topic, NEGATIVE, change));
  };
  const rule = about.changes.length
    ? changes.length > 0 && "An arrow marks a change beyond chance. "
    : "No problem rose or fell beyond chance. ";
  const list = firstFew(el("ul.charts"), [null, ...changes], MOST_CHANGES + 1, show);
  const legend = note(rule, voided, "Pale bars rest on few reviews, and those with a cap go off the scale.");
  return el("section.card", { id: "changes" }, el("h2", "Over time"), list, legend);
}

function starsSection() {
  const { column, mean, out_of: top, rated, disagreeing } = about.stars;
  const [costs, voided] = stillTested(about.stars.costs);
  const show = ({ topic, reviews, cost, low, high, total }) =>
    el(
      "tr",
      el("th", { scope: "row" }, named(topics[topic].name)),
      el("td", el("div.total", shareBar(total / costs[0].total), el("b", total.toFixed(3)))),
      el("td", quotesLink({ topic, label: NEGATIVE, stars: "rated" }, number(reviews))),
      el("td", cost.toFixed(1), " ", el("span.note.interval", `(${low.toFixed(1)} to ${high.toFixed(1)})`)),
    );
  const [body, more] = firstFew(el("tbody"), costs, MOST_COSTS, show);
  const head = el(
    "thead",
    el(
      "tr",
      ["problem", "off the mean", "reviews", ["off each", el("span.interval", " (95% interval)")]].map((title) =>
        el("th", title),
      ),
    ),
  );
  const odd = (label, stars) =>
    disagreeing[label] ? quotesLink({ label, stars, only: 1 }, counted(disagreeing[label], "review")) : "none";
  return el(
    "section.card.negative",
    { id: "stars" },
    el("h2", "What costs stars"),
    costs.length
      ? [el("table.costs", head, body), more]
      : !voided && el("p", "No problem goes with fewer stars beyond chance."),
    note(
      ["The mean of ", named(column), ` is ${mean.toFixed(2)} out of ${top}, over ${counted(rated, "review")}. `],
      voided,
      costs.length > 0 && COST_MEANS,
      [
        "High stars and only complaints: ",
        odd(NEGATIVE, "high"),
        ". Low stars and only praise: ",
        odd(POSITIVE, "low"),
        ".",
      ],
    ),
  );
}
