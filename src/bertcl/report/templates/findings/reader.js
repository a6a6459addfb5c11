// The reviews that a query asks for. Beside a topic's reviews are its reasons, its trend and its groups.

import { editTopic } from "./dialogs.js";
import { $, button, counted, el, fill, joined, named, note, number, percent } from "./dom.js";
import { filterFields } from "./filters.js";
import { groupTable } from "./groups.js";
import { changeOf, labelCounts, shareBar } from "./overview.js";
import { addressOf, askedFor, currentQuery, link, select, topicOf } from "./query.js";
import { quoteCard } from "./quote.js";
import { NEGATIVE, about, reviews, titleOf, toneOf } from "./reviews.js";
import { saveReviews } from "./tables.js";
import { ANY } from "./topics.js";
import { trendChart } from "./trend.js";

const PAGE = 30; // reviews, at each press of "Show more"
const UNRANKED_TITLES = { overall: "Bare verdicts", other: "Remarks in no topic" };

let latest; // The query whose reviews are being looked for.

/** `least` reviews are listed, so that an edit can leave the list as long as it was. */
export function showReader(query, least) {
  fill($("#filters div"), filterFields(query, refine));
  showTopic(query);
  return showReviews(query, least);
}

/** A filter or a letter more is no step of its own, so one press of Back leaves them all. */
export function refine(changes) {
  history.replaceState(history.state, "", addressOf({ ...currentQuery(), ...changes }));
  if (!("words" in changes)) showTopic(currentQuery());
  showReviews(currentQuery());
}

function showTopic(query) {
  const topic = topicOf(query);
  const label = query.label ?? topic?.mainLabel;
  const title = !topic ? "Reviews" : topic.isRanked ? named(topic.name) : UNRANKED_TITLES[topic.name];
  const edit = () => editTopic(topic, () => (location.hash = ""));
  fill(
    $("#subject"),
    el("div", el("h1", { tabIndex: -1 }, title), topic && topicFigures(topic, label)),
    topic?.isRanked && button("button.screen", "Rename, merge or drop", edit),
  );
  const hasPanels = topic?.count(label) > 0;
  const panels = hasPanels ? topicPanels(topic, label, query).filter(Boolean) : [];
  fill($("#panels div"), panels);
  $("#panels").hidden = panels.length === 0;
}

function topicFigures(topic, label) {
  if (!topic.count(ANY)) return note("No review brings it up.");
  const share = `In ${percent(topic.count(ANY) / about.reviews)} of reviews`;
  return note(joined([share, labelCounts(topic), label === NEGATIVE && changeOf(topic)], " · "));
}

function topicPanels(topic, label, query) {
  const panel = (title, ...content) => el(`section.card.${toneOf(label)}`, el("h2", title), content);
  const reasons = topic.reasonsFor(label);
  const reason = ({ id, reason: words, count }) => {
    const isChosen = query.reason === `${id}`;
    const opens = link({ ...query, label, reason: isChosen ? "" : id }, named(words), el("span", number(count)));
    return el("li", Object.assign(opens, { ariaCurrent: `${isChosen}` }), shareBar(count / topic.count(label)));
  };
  const step = label === NEGATIVE && topic.isTested ? about.changes.find((each) => each.topic === topic.id) : undefined;
  return [
    reasons.some(({ kind }) => kind === "cause") && panel("Reasons", el("ul.reasons", reasons.map(reason))),
    about.trend && panel([named(titleOf(label)), " over time"], trendChart(topic, label, step)),
    ...about.columns.map(({ name }, at) =>
      panel([named(titleOf(label)), " by ", named(name)], groupTable(at, topic, label)),
    ),
  ];
}

async function showReviews(query, least = PAGE) {
  if (!about.quotes) return;
  latest = query;
  $("#list").ariaBusy = "true";
  const found = await select(query, () => latest === query);
  if (!found) return;
  const { chosen, withWords, patterns } = found;
  const reason = about.reasons[query.reason]?.reason;
  const widen = patterns.length ? `Show all ${number(withWords)} with these words` : "Show all";
  fill(
    $("#found"),
    el(
      "b",
      chosen.length === reviews.length
        ? counted(chosen.length, "review")
        : `${number(chosen.length)} of ${counted(reviews.length, "review")}`,
    ),
    reason && [" · ", el("q", named(reason))],
    withWords > chosen.length && el("span.screen", " · ", link({ words: query.words }, widen)),
  );
  Object.assign($("#download"), { disabled: chosen.length === 0, onclick: () => saveReviews(chosen) });
  const active = Object.keys(query).filter((key) => !["words", "only", "reason"].includes(key)).length;
  $("#filters summary").textContent = active ? `Filters (${active})` : "Filters";

  const [list, opinions, texts] = [
    fill($("#list")),
    askedFor(query),
    [...Map.groupBy(chosen, ({ text }) => text).values()],
  ];
  const add = (count) => {
    list.append(
      ...texts
        .slice(list.children.length, list.children.length + count)
        .map((its) => quoteCard(its, opinions, patterns)),
    );
    $("#more").hidden = list.children.length === texts.length;
  };
  $("#more").onclick = () => {
    const next = list.children.length;
    add(PAGE);
    list.children[next].focus({ preventScroll: true });
  };
  add(Math.max(least, PAGE));
  list.ariaBusy = "false";
}
