// Words to search for, as patterns that take no notice of capitals, accents, or the shape of an apostrophe.

/** A quoted phrase, or a word. */
const TERM = /["“”„«»]([^"“”„«»]*)["“”„«»]?|[^\s"“”„«»]+/g;
const ACCENTS = "[\\u0300-\\u036f]*";
const ALIKE = ["'‘’‚ʼ´`′", "-‐‑‒–—−", "σςΣ", "iıİ"];
const CASED = [
  [0x21, 0x58f],
  [0x1e00, 0x1fff],
  [0xff01, 0xff5e],
]; // Latin, Greek, Cyrillic, Armenian, and wide Latin

let forms;

/** One pattern for each word or quoted phrase. A review must match them all. */
export function patternsOf(query = "") {
  const terms = [...query.normalize().matchAll(TERM)].map(([word, phrase]) => (phrase ?? word).trim());
  const source = (term) =>
    term
      .split(/\s+/)
      .map((word) => Array.from(word, anyForm).join(""))
      .join("\\s+");
  return terms.filter(Boolean).map((term) => new RegExp(source(term)));
}

/** Each place in the text that a pattern matches, as its start and end. */
export function hitsIn(text, patterns) {
  const matches = patterns.flatMap((pattern) => [...text.matchAll(new RegExp(pattern, "g"))]);
  return matches.map((match) => [match.index, match.index + match[0].length]);
}

function baseOf(letter) {
  const bare = letter.normalize("NFKD").replace(new RegExp(ACCENTS, "g"), "").toLowerCase();
  return ALIKE.find((each) => each.includes(letter) || (bare.length === 1 && each.includes(bare)))?.[0] ?? bare;
}

function anyForm(letter) {
  const range = ([first, last]) => Array.from({ length: last - first + 1 }, (_, at) => String.fromCharCode(first + at));
  forms ??= Map.groupBy(new Set([...CASED.flatMap(range), ...ALIKE.join("")]), baseOf);
  if (letter.length > 1) return letter; // Two halves, such as an emoji's, which mean nothing special in a pattern.
  const escaped = (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `[${[letter, ...(forms.get(baseOf(letter)) ?? [])].map(escaped).join("")}]${ACCENTS}`;
}
