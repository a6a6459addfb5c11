// One review in a list: its text with opinions and search words marked, where it is from, and its topics.

import { moveQuote } from "./dialogs.js";
import { button, counted, el, fill, joined, named, number } from "./dom.js";
import { link } from "./query.js";
import { HARM_TITLES, about, titleOf, toneOf } from "./reviews.js";
import { hitsIn } from "./search.js";
import { clauseOf } from "./tables.js";

const SHOWN_WHOLE = 360; // A longer review is cut down to what lies around its marks:
const CONTEXT = 90; // this many characters on each side,
const LONGEST_WORD = 20; // and up to this many more to finish a word.
const MOST_ROWS = 8;

/** `repeats` are the other reviews with the same text, and `opinions` gives those of a review that were asked for. */
export function quoteCard([review, ...repeats], opinions, patterns) {
  const [said, hits] = [opinions(review), hitsIn(review.text, patterns)];
  const quote = el("blockquote", { dir: "auto" }, marked(review.text, said, hits, false));
  const toggle = button("button.link.screen", "Whole review", () => {
    const isWhole = toggle.textContent !== "Less";
    fill(quote, marked(review.text, said, hits, isWhole));
    toggle.textContent = isWhole ? "Less" : "Whole review";
  });
  const source = el(
    "p.note.source",
    joined([...origin(review), sameIn(repeats), quote.querySelector(".gap") && toggle], " · "),
  );
  const ids = [review, ...repeats].map(({ id }) => id);
  const byTopic = [...Map.groupBy(said, ({ topic, label }) => `${topic.id} ${label}`).values()];
  const none = el("li.note", review.isRead ? "No opinion was found." : "In a language that the model cannot read.");
  return el(
    "li",
    { tabIndex: -1 },
    quote,
    source,
    el("ul.opinions", said.length ? byTopic.map((its) => chip(review, its, ids)) : none),
  );
}

function origin({ day, groups, stars, row }) {
  return [
    day,
    ...groups.map((group, at) => named(about.columns[at].groups[group])),
    stars !== null && `${stars} ★`,
    `row ${row}`,
  ];
}

function sameIn(repeats) {
  const rows =
    repeats
      .slice(0, MOST_ROWS)
      .map(({ row }) => row)
      .join(", ") + (repeats.length > MOST_ROWS ? "…" : "");
  return repeats.length > 0 && `the same in ${counted(repeats.length, "more row")}: ${rows}`;
}

function chip(review, mentions, ids) {
  const [{ topic, label }] = mentions;
  const harm = mentions.find((each) => each.harm)?.harm;
  const kind = harm ? (HARM_TITLES[harm] ?? harm) : titleOf(label).replace(/(?<=^Complaint|^Request)s$/, "");
  const move = () => moveQuote(topic, label, ids, mentions.map((each) => clauseOf(review, each)).join(" … "));
  return el(
    `li.${toneOf(label)}`,
    el("span.kind", named(kind)),
    link({ topic: topic.id, label }, named(topic.name)),
    Object.assign(button("button.link.screen", "Move", move), {
      ariaLabel: `Move row ${number(review.row)} out of ${topic.name}`,
    }),
  );
}

function marked(text, said, hits, isWhole) {
  const spans = hits.length ? hits : said.map(({ words, term, clause }) => words ?? term ?? clause);
  const shown =
    isWhole || text.length <= SHOWN_WHOLE
      ? [[0, text.length]]
      : (spans.length ? spans : [[0, SHOWN_WHOLE - CONTEXT]]).map((span) => widened(text, span));
  const tinted = said.map(({ words, term, label }) => [words ?? term, label]).filter(([span]) => span);
  const terms = said.filter(({ words, term }) => words && term).map(({ term }) => term);
  const edges = [
    ...new Set([0, text.length, ...[...shown, ...hits, ...terms].flat(), ...tinted.flatMap(([span]) => span)]),
  ].sort((a, b) => a - b);
  const pieces = edges.slice(1).map((end, at) => {
    const start = edges[at];
    const holds = ([first, last]) => first <= start && end <= last;
    if (!shown.some(holds)) return null;
    const tint = tinted.find(([span]) => holds(span));
    let piece = text.slice(start, end);
    if (hits.some(holds)) piece = el("mark", piece);
    if (terms.some(holds)) piece = el("b", piece);
    return tint ? el(`span.said.${toneOf(tint[1])}`, piece) : piece;
  });
  return pieces.map((piece, at) => piece ?? (pieces[at - 1] !== null && el("span.gap", " … ")));
}

function widened(text, [first, last]) {
  let [start, end] = [Math.max(0, first - CONTEXT), Math.min(text.length, last + CONTEXT)];
  for (let step = 0; step < LONGEST_WORD && /\S/.test(text[start - 1] ?? ""); step++) start--;
  for (let step = 0; step < LONGEST_WORD && /\S/.test(text[end] ?? ""); step++) end++;
  const isSecondHalf = (at) => /[\udc00-\udfff]/.test(text[at] ?? ""); // of an emoji, say
  return [start - isSecondHalf(start), end + isSecondHalf(end)];
}
