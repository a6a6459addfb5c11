// The library's messages name flags and commands. The page names its own fields, and leaves out what it cannot offer.

const IN_PAGE_WORDS = [
  [/Name it with --text-column/g, "Tick it under “Review columns”"],
  [/give --text-column for each column/g, "tick it under “Review columns”"],
  [/If that is a header, add --header.*/g, "Say what the first row is under “Read it another way”."],
  [/Give the columns by .*--text-column.*/g, "Tick the right ones under “Review columns”."],
  [/Name it with --aspect-column.*/g, "Choose it under “Read it another way”."],
  [/its --encoding/g, "its encoding under “Read it another way”"],
  [/, as in --encoding utf-8 or --encoding cp1252/g, ", such as utf-8 or cp1252, under “Read it another way”"],
  [/with --sheet/g, "under “Read it another way”"],
  [/Put the two in one folder/g, "Drop the two here together"],
  [/with --date-order dmy or --date-order mdy/g, "under “Order of a date”"],
  [/--aspects(?: A,B)?/g, "“Categories”"],
  [/--text-column/g, "“Review columns”"],
  [/--aspect-column/g, "“Aspect column”"],
  [/--(sheet|encoding|delimiter|format)\b/g, (_, name) => `“${name[0].toUpperCase()}${name.slice(1)}”`],
];
const FLAG = /(?<![\w'"-])--([a-z][a-z-]+)/g;

export function plain(message) {
  const reworded = IN_PAGE_WORDS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
  const [cause, ...remedies] = reworded.split(/(?<=[.?])\s+(?=[A-Z“`-])/);
  const offered = remedies.filter((sentence) => sentence.search(FLAG) < 0 && !sentence.includes("`"));
  return [cause.replace(FLAG, "$1").replaceAll("`", ""), ...offered].join(" ");
}
