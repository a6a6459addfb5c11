// Which reviews are asked for. A query lives in the address after "#", so Back and a reload do what they should.
//
// Its keys are words, topic, label, reason, harm, silent, only, stars, from, to, and group0 and so on.

import { el, inTurns } from "./dom.js";
import { NEGATIVE, POSITIVE, about, batches } from "./reviews.js";
import { patternsOf } from "./search.js";
import { reasonOf, topics } from "./topics.js";

const PREFIX = "#reviews?";
const LOW_STARS = 0.4; // The share of the scale up to which a rating is low,
const HIGH_STARS = 0.8; // and from which it is high, as in summary.py.

export function addressOf(query) {
  return PREFIX + new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
}

/** Null on the first screen. */
export function currentQuery() {
  return location.hash.startsWith(PREFIX)
    ? Object.fromEntries(new URLSearchParams(location.hash.slice(PREFIX.length)))
    : null;
}

export const topicOf = (query) => topics[Number(query.topic)]?.now;
export const link = (query, ...children) => el("a", { href: addressOf(query) }, children);
/** Only text, in a page that has no quotes to open. */
export const quotesLink = (query, ...children) => (about.quotes ? link(query, children) : el("span", children));

/** The bands of stars that can be asked for: each one's key, title and test. */
export function starBands() {
  const top = about.stars?.out_of ?? 0;
  const step = Math.max(1, top / 10);
  const starts = Array.from({ length: top / step + 1 }, (_, at) => at * step).filter((start) => start || top > 5);
  const title = (start) => (step > 1 && start < top ? `${start} to ${start + step - 1}` : `${start}`);
  return [
    ["low", `Low: up to ${LOW_STARS * top}`, (stars) => stars <= LOW_STARS * top],
    ["high", `High: ${HIGH_STARS * top} or more`, (stars) => stars >= HIGH_STARS * top],
    ...starts.map((start) => [`${start}`, title(start), (stars) => stars >= start && stars < start + step]),
    ["rated", "Any rating", () => true],
  ];
}

/** The review's opinions that the query asks for. Its one reason in a topic is that of the first. */
export function askedFor(query) {
  const [topic, { label, harm, reason }] = [topicOf(query), query];
  const fits = (each) =>
    (!topic || each.topic === topic) &&
    (!label || each.label === label) &&
    (!harm || (each.harm && ["any", each.harm].includes(harm)));
  return ({ mentions }) => {
    const fitting = mentions.filter(fits);
    return reason && fitting.length && reasonOf(fitting[0]) !== Number(reason) ? [] : fitting;
  };
}

function testsOf(query) {
  const { label, from, to } = query;
  const [opinions, opposite] = [askedFor(query), label === NEGATIVE ? POSITIVE : NEGATIVE];
  const isInBand = starBands().find(([key]) => key === query.stars)?.[2];
  const inGroup = (_, at) => query[`group${at}`] && (({ groups }) => groups[at] === Number(query[`group${at}`]));
  return [
    ...about.columns.map(inGroup),
    from && (({ day }) => day !== null && day >= from),
    to && (({ day }) => day !== null && day <= to),
    isInBand && (({ stars }) => stars !== null && isInBand(stars)),
    (topicOf(query) || label || query.harm) && ((review) => opinions(review).length > 0),
    query.only && (({ mentions }) => mentions.every((each) => each.label !== opposite)),
    query.silent && (({ mentions }) => mentions.length === 0),
  ].filter(Boolean);
}

/** The reviews that it asks for, and how many hold its words whatever the filters. Null if it stops being wanted. */
export async function select(query, isWanted) {
  const [patterns, tests] = [patternsOf(query.words), testsOf(query)];
  const found = { chosen: [], withWords: 0, patterns };
  const search = (batch) => {
    const holding = batch.filter(({ text }) => patterns.every((pattern) => pattern.test(text)));
    found.withWords += holding.length;
    found.chosen.push(...holding.filter((review) => tests.every((test) => test(review))));
  };
  return (await inTurns(batches, search, isWanted)) && isWanted() ? found : null;
}
