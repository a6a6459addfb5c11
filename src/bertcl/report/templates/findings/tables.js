// What the page saves: the reviews that were chosen, and the topics as a sheet for --topics.

import { el } from "./dom.js";
import { NEGATIVE, POSITIVE, REQUEST, about, reviews, titleOf } from "./reviews.js";
import { topics } from "./topics.js";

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
  const said = reviews.flatMap((review) => review.mentions.map((mention) => ({ review, mention })));
  const moved = said.filter(({ mention }) => mention.moved !== null);
  const taken = new Set(moved.map((each) => exampleOf(each)[0]));
  const rows = [...Map.groupBy(topics, (topic) => topic.now)].flatMap(([topic, parts]) => {
    const added = moved.filter(({ mention }) => mention.topic === topic).map(exampleOf);
    const isEdited = parts.length > 1 || added.length > 0 || topic.name !== topic.found.topic;
    const kept = parts.flatMap((part) =>
      isEdited && !part.found.is_unranked ? editedRows(part, said) : part.found.sheet,
    );
    const all = [...kept.map(([example, kind]) => [taken.has(example) ? "" : example, kind]), ...added];
    const takesAll = parts.some(({ found }) => found.sheet.some(([, kind]) => !kind)); // No row may narrow it.
    const needed = all.filter(
      ([example, kind]) => example || !all.some((row) => row[0] && [row[1], ""].includes(kind)),
    );
    return needed.map(([example, kind]) => [topic.name, example, takesAll ? "" : kind]);
  });
  saveTable("topics.csv", [
    ["topic", "example", "kind"],
    ...new Map(rows.map((row) => [JSON.stringify(row), row])).values(),
  ]);
}

const exampleOf = ({ review, mention }) => [
  about.quotes ? clauseOf(review, mention) : "",
  KIND_OF.get(mention.label) ?? "",
];

/** Praise has no rows until it is edited. A name that is given up stays as an example, since it says what belongs. */
function editedRows({ id, found, now }, said) {
  const isOwn = ({ mention }) => mention.found === id && mention.moved === null;
  const rows = found.sheet.length ? found.sheet : said.filter(isOwn).slice(0, MOST_EXAMPLES).map(exampleOf);
  const kinds = rows.length ? rows.map(([, kind]) => kind) : [found.is_request ? REQUEST : ""];
  return [...kinds.map((kind) => [now.name === found.topic ? "" : found.topic, kind]), ...rows];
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
