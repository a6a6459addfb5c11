// What the page saves: the reviews that were chosen, and the topics as a sheet for --topics.

import { el } from "./dom.js";
import { NEGATIVE, POSITIVE, REQUEST, about, reviews, titleOf } from "./reviews.js";
import { ANY, topics } from "./topics.js";

const KIND_OF = new Map([
  [NEGATIVE, "complaint"],
  [POSITIVE, "praise"],
  [REQUEST, "request"],
]);
const MOST_EXAMPLES = 8; // As many as --save-topics gives a topic.
const SAVING_MILLISECONDS = 60_000; // By then the browser has its own copy of a file.

export const clauseOf = ({ text }, { clause }) =>
  text
    .slice(...clause)
    .trim()
    .replace(/\s+/g, " ");

export function saveReviews(chosen) {
  const distinct = (values) => [...new Set(values.filter(Boolean))].join("; ");
  const topicsOf = (label) => (review) =>
    distinct(review.mentions.map((each) => each.label === label && each.topic.name));
  const columns = [
    ["row", (review) => review.row],
    about.trend && [about.trend.column, (review) => review.day],
    ...about.columns.map(({ name, groups }, at) => [name, (review) => groups[review.groups[at]]]),
    about.stars && [about.stars.column, (review) => review.stars],
    ["review", (review) => review.text],
    ...about.labels.map((label) => [titleOf(label).toLowerCase(), topicsOf(label)]),
    ["harm", (review) => distinct(review.mentions.map((each) => each.harm))],
  ].filter(Boolean);
  const rows = chosen.toSorted((a, b) => a.row - b.row).map((review) => columns.map(([, cell]) => cell(review)));
  saveTable("reviews.csv", [columns.map(([name]) => name), ...rows]);
}

/** The sheet that --save-topics writes, with the edits made in it. A dropped topic's examples go under "other". */
export function saveSheet() {
  const moved = reviews.flatMap((review) =>
    review.mentions.filter((it) => it.moved !== null).map((it) => [review, it]),
  );
  const taken = new Set(moved.map((pair) => clauseOf(...pair)));
  const rows = [
    ...topics.flatMap((topic) =>
      examplesOf(topic)
        .filter(([example]) => !taken.has(example))
        .map((it) => [topic.now, ...it]),
    ),
    ...moved.map(([review, mention]) => [
      mention.topic,
      clauseOf(review, mention),
      kindIn(mention.topic, mention.label),
    ]),
  ];
  const ordered = rows
    .sort(([a], [b]) => a.id - b.id)
    .map(([topic, ...cells]) => JSON.stringify([topic.name, ...cells]));
  saveTable("topics.csv", [["topic", "example", "kind"], ...[...new Set(ordered)].map((row) => JSON.parse(row))]);
}

/** A topic that takes every kind of opinion must not be narrowed to one by a row that is added. */
const kindIn = ({ found }, label) => (found.sheet.some(([, kind]) => !kind) ? "" : (KIND_OF.get(label) ?? ""));

/** Pairs of an example and its kind. A name that is given up stays as an example, since it says what belongs. */
function examplesOf(topic) {
  const { found, now } = topic;
  const isEdited = now.name !== found.topic || topic.isMerged;
  if (!isEdited || found.is_unranked) return found.sheet;
  const its = found.sheet.length ? found.sheet : ownExamples(topic);
  const kinds = its.length ? its.map(([, kind]) => kind) : [found.is_request ? REQUEST : kindIn(now, now.mainLabel)];
  return [...kinds.map((kind) => [now.name === found.topic ? "" : found.topic, kind]), ...its].filter(isNeeded);
}

const isNeeded = ([example], _, all) => example || all.every(([each]) => !each);

/** Praise is in no sheet until it is edited. */
function ownExamples(topic) {
  const isOwn = (mention) => about.quotes && mention.found === topic.id && mention.moved === null;
  const pair = (review) => (mention) => [clauseOf(review, mention), KIND_OF.get(mention.label) ?? ""];
  return topic.now
    .reviews(ANY)
    .flatMap((review) => review.mentions.filter(isOwn).map(pair(review)))
    .slice(0, MOST_EXAMPLES);
}

/** As core/formulas.py: an apostrophe keeps a spreadsheet from running a cell, and bertcl's readers take it off. */
function defused(cell) {
  if (/^'*\s*[=+\-@]/.test(cell) && !/^[+-]?[0-9.,]*$/.test(cell)) cell = `'${cell}`;
  return /[=|]|[\p{L}\p{N}_]\(|\p{Nd}\+/u.test(cell) ? cell.replace(/(?<=[,;|\t\r\n])(?=['" ]*[=+\-@])/g, "'") : cell;
}

/** The mark at the start tells Excel that it is UTF-8. */
function saveTable(name, rows) {
  const lines = rows.map(
    (cells) => `${cells.map((cell) => `"${defused(String(cell ?? "")).replaceAll('"', '""')}"`)}\r\n`,
  );
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MILLISECONDS);
}
