// Shows the reviews behind a number. A number's `data-quotes` says which; a review only ever becomes text nodes.
"use strict";

const PAGE = 50, WHOLE = 320, CONTEXT = 90;
const [about, packed] = JSON.parse(document.getElementById("reviews").textContent);
const reviews = packed.map(([row, date, stars, groups, disagrees, text, said]) => ({
  row, date, stars, groups, disagrees, text,
  said: said.map(([topic, label, reason, words, term]) => ({ topic, label: about.labels[label], reason, words, term })),
}));
const dialog = document.querySelector("dialog");
const [title, search, status, list, more] = ["h2", "input", "[role=status]", "ol", ".more"].map((s) => dialog.querySelector(s));
let found = [], matching = [];

function el(name, className, ...children) {
  const node = Object.assign(document.createElement(name), className && { className });
  node.append(...children);
  return node;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Each review once, the newest first, with those of its opinions that were asked for. */
function select({ topic, label, reason, since, until, column, group, disagrees, rated }) {
  const [place, by] = [typeof topic === "string" ? about.topics.indexOf(topic) : topic, about.columns.indexOf(column)];
  const fits = (each) => (place == null || each.topic === place) && (!label || each.label === label) && (!reason || each.reason === reason);
  return reviews
    .filter((each) => (!since || each.date >= since) && (!until || each.date < until) && (by < 0 || each.groups[by] === group))
    .filter((each) => (!disagrees || each.disagrees) && (!rated || each.stars !== null))
    .map((review) => ({ review, said: review.said.filter(fits) }))
    .filter(({ said }) => said.length)
    .sort((a, b) => (b.review.date ?? "").localeCompare(a.review.date ?? ""));
}

function describe({ topic, label, reason, since, until, group, disagrees }) {
  const kind = { negative: "Complaints", positive: "Praise" }[label] ?? label ?? "Opinions";
  const name = typeof topic === "number" ? about.topics[topic] : topic;
  const parts = [disagrees ? "Text and stars disagree" : kind, name, reason && `“${reason}”`, group];
  return [...parts, since && `from ${since}`, until && `before ${until}`].filter(Boolean).join(" · ");
}

const source = ({ row, date, stars, groups }) => [date, ...groups, stars === null ? "" : `${stars} ★`, `row ${row}`].filter(Boolean).join(" · ");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (text) => words.every((word) => text.includes(word));
  const kept = words.length ? found.filter(({ review }) => holds(`${review.text} ${source(review)}`.toLowerCase())) : found;
  const byText = new Map();
  for (const each of kept) {
    if (byText.has(each.review.text)) byText.get(each.review.text).repeats.push(each.review);
    else byText.set(each.review.text, { ...each, repeats: [] });
  }
  matching = [...byText.values()];
  const among = words.length ? `${kept.length.toLocaleString("en")} of ` : "";
  status.textContent = among + counted(found.length, "review") + (about.is_sample ? " in this page's sample" : "");
  list.replaceChildren();
  showMore();
}

function showMore() {
  list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(card));
  more.hidden = list.children.length === matching.length;
}

function card({ review, said, repeats }) {
  const quote = Object.assign(el("blockquote", said[0].label, ...marked(review.text, said, false)), { dir: "auto" });
  const rows = repeats.slice(0, 8).map((each) => each.row).join(", ") + (repeats.length > 8 ? "…" : "");
  const note = el("p", "note", source(review), repeats.length ? ` · the same in ${counted(repeats.length, "more row")}: ${rows}` : "");
  if (quote.querySelector(".gap")) {
    const toggle = el("button", "", "Whole review");
    toggle.onclick = () => {
      const isWhole = Boolean(quote.querySelector(".gap"));
      quote.replaceChildren(...marked(review.text, said, isWhole));
      toggle.textContent = isWhole ? "Less" : "Whole review";
    };
    note.append(" · ", toggle);
  }
  return el("li", "", quote, note);
}

/** The text with opinions marked and aspects in bold. Offsets count characters, and not JavaScript's halves of them. */
function marked(text, said, isWhole) {
  const letters = [...text];
  const kinds = letters.map(() => (isWhole || letters.length <= WHOLE ? "text" : "gap"));
  const spans = said.flatMap(({ words, term }) => [words, term]).filter(Boolean);
  for (let [start, end] of spans.length ? spans : [[0, WHOLE]]) {
    [start, end] = [Math.max(0, start - CONTEXT), end + CONTEXT];
    for (let step = 0; step < 20 && /\S/.test(letters[start - 1] ?? ""); step++) start--;
    for (let step = 0; step < 20 && /\S/.test(letters[end] ?? ""); step++) end++;
    kinds.fill("text", start, end);
  }
  for (const { words, term } of said) if (words && term) kinds.fill("term", ...term);
  for (const { words, term, label } of said) if (words || term) kinds.fill(`mark ${label}`, ...(words || term));
  const nodes = [];
  for (let start = 0, end = 1; start < letters.length; end++) {
    if (kinds[end] === kinds[start]) continue;
    const [kind, piece] = [kinds[start], letters.slice(start, end).join("")];
    if (kind === "gap") nodes.push(el("span", "gap", " … "));
    else nodes.push(kind === "text" ? piece : kind === "term" ? el("b", "", piece) : el("mark", kind.slice(5), piece));
    start = end;
  }
  return nodes;
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target === dialog) return dialog.close();
  const number = target.closest("[data-quotes]");
  if (!number) return;
  event.preventDefault();
  const asked = JSON.parse(number.dataset.quotes);
  [found, title.textContent, search.value] = [select(asked), describe(asked), ""];
  filter();
  dialog.showModal();
  list.parentElement.scrollTop = 0;
});
search.addEventListener("input", filter);
more.addEventListener("click", showMore);
