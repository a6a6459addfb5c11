// One review and its marks, as the labeller changes them. Offsets count code points, as the server's do.

import { $, button, el, tone } from "./view.js";

const LONGEST_QUOTE = 24;
const [PLAIN, REQUEST] = ["plain", "request"]; // Every other trait is a kind of harm.

export class Editor {
  /** `onChange` is called whenever what is shown has changed. */
  constructor({ labels, traits }, onChange) {
    Object.assign(this, { labels, traits, onChange, left: new Map() });
    const review = $("#review");
    const wordAt = ({ target }) => (target.dataset.word === undefined ? null : Number(target.dataset.word));
    let pressed = null;
    review.addEventListener("mousedown", (event) => (pressed = event.button ? null : wordAt(event)));
    review.addEventListener("mouseover", (event) => {
      const word = wordAt(event);
      if (!event.buttons || pressed === null || word === null || word === (this.dragged ? this.head : pressed)) return;
      this.dragged = true;
      this.select(pressed, word);
    });
    window.addEventListener("mouseup", (event) => {
      if (pressed !== null && !this.dragged && wordAt(event) === pressed) this.tap(pressed);
      [pressed, this.dragged] = [null, false];
    });
  }

  /** A review that was left keeps the changes that were undone in it, so that they can still be redone. */
  open({ text, marks }, edges) {
    this.left.set(this.text, { marks: this.marks, later: this.later });
    const later = this.left.get(text)?.later ?? [];
    const [characters, words] = [Array.from(text), wordsOf(text, new Set(edges))];
    Object.assign(this, { text, characters, words, marks, current: marks[0], earlier: [], later });
    this.select(null);
  }

  get isTouched() {
    return this.earlier.length > 0 || this.later.length > 0 || this.anchor !== null;
  }

  // Selecting words

  get selection() {
    if (this.anchor === null) return null;
    const [first, last] = [Math.min(this.anchor, this.head), Math.max(this.anchor, this.head)];
    return { start: this.words[first].start, end: this.words[last].end };
  }

  select(anchor, head = anchor) {
    Object.assign(this, { anchor, head });
    this.show();
  }

  /** A first tap chooses an opinion or selects a word, a second extends the selection, and one inside it clears it. */
  tap(word) {
    const { selection } = this;
    const place = this.words[word];
    if (selection) return overlaps(selection, place) ? this.select(null) : this.select(this.anchor, word);
    const mark = this.marks.find((each) => overlaps(each, place));
    return mark && mark !== this.current ? this.choose(mark) : this.select(word);
  }

  /** With nothing selected, it starts at the current opinion. */
  step(by, extend) {
    const from = Math.max(0, this.words.findIndex((word) => this.current && overlaps(this.current, word)));
    const head = this.anchor === null ? from : Math.min(Math.max(this.head + by, 0), this.words.length - 1);
    this.select(extend ? (this.anchor ?? head) : head, head);
  }

  // Changing the marks

  choose(mark) {
    this.current = mark;
    this.show();
  }

  move(by) {
    this.choose(this.marks.at((this.marks.indexOf(this.current) + by) % this.marks.length));
    $("#opinions [aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** Add the selected words as an opinion, or with none selected label the current one. */
  label(label) {
    const { selection, current } = this;
    const same = selection && this.marks.find((each) => isSamePlace(each, selection) && each.label !== label);
    if (same) this.relabel(same, label);
    else if (selection) this.replace(null, { ...selection, label, aspect_start: null, aspect_end: null, trait: PLAIN });
    else if (current) this.relabel(current, label);
  }

  /** Of a label and a trait that cannot go together, the one chosen last stays. */
  relabel(mark, label) {
    this.replace(mark, { ...mark, label, trait: goTogether(label, mark.trait) ? mark.trait : PLAIN });
  }

  setTrait(mark, trait) {
    const label = [mark.label, ...this.labels].find((each) => goTogether(each, trait)) ?? mark.label;
    this.replace(mark, { ...mark, label, trait });
  }

  nextTrait(by) {
    const { current, traits } = this;
    if (current) this.setTrait(current, traits.at((traits.indexOf(current.trait ?? PLAIN) + by) % traits.length));
  }

  setAspect(mark = this.current, place = this.selection) {
    if (mark) this.replace(mark, { ...mark, aspect_start: place?.start ?? null, aspect_end: place?.end ?? null });
  }

  setWords() {
    if (this.current && this.selection) this.replace(this.current, { ...this.current, ...this.selection });
  }

  reject(mark = this.current) {
    if (mark) this.replace(mark, null);
  }

  /** Words have one label and trait. Other marks of the same words take them, and those that only overlap give way. */
  replace(old, mark) {
    const { marks, current } = this;
    this.earlier.push({ marks, current });
    this.later = [];
    const others = marks
      .filter((each) => each !== old)
      .map((each) => (mark && isSamePlace(each, mark) ? { ...each, label: mark.label, trait: mark.trait } : each))
      .filter((each) => !mark || !overlaps(each, mark) || (each.label === mark.label && !isSameMark(each, mark)));
    this.marks = [...others, ...(mark ? [mark] : [])].sort((a, b) => a.start - b.start);
    this.current = mark ?? this.marks[marks.indexOf(old)] ?? this.marks.at(-1);
    this.select(null);
  }

  undo(from = this.earlier, to = this.later) {
    to.push({ marks: this.marks, current: this.current });
    Object.assign(this, from.pop());
    this.select(null);
  }

  redo() {
    this.undo(this.later, this.earlier);
  }

  // Showing them

  show() {
    $("#review").replaceChildren(...this.pieces());
    $("#selection").replaceChildren(...this.offers());
    $("#opinions").replaceChildren(...this.marks.map((mark) => this.row(mark)));
    this.onChange();
  }

  quote({ start, end }) {
    return this.characters.slice(start, end).join("");
  }

  pieces() {
    const { marks, current, selection, words } = this;
    const things = marks.map(aspectOf).filter(Boolean);
    const cuts = [0, this.characters.length, ...[...words, ...marks, ...things].flatMap(({ start, end }) => [start, end])];
    const edges = [...new Set(cuts)].sort((a, b) => a - b);
    let word = 0;
    return edges.slice(1).map((end, index) => {
      const place = { start: edges[index], end };
      const within = (other) => Boolean(other) && overlaps(other, place);
      const said = within(current) ? current : marks.find(within);
      const piece = el(said ? `span.said.${tone(said.label)}` : "span", this.quote(place));
      piece.classList.toggle("thing", things.some(within));
      piece.classList.toggle("current", within(current) || within(current && aspectOf(current)));
      piece.classList.toggle("selected", within(selection));
      while (words[word]?.end <= place.start) word++;
      if (within(words[word])) piece.dataset.word = word;
      return piece;
    });
  }

  /** What can be done with the selected words. */
  offers() {
    if (!this.text) return [];
    if (!this.selection) return [el("span.quiet", "To add an opinion, or say what one is about, select its words.")];
    const add = (label, index) => button(`button.${tone(label)}`, `Add as ${label}`, () => this.label(label), index + 1);
    if (!this.current) return this.labels.map(add);
    const words = Array.from(this.quote(this.current));
    const name = `“${words.slice(0, LONGEST_QUOTE).join("")}${words.length > LONGEST_QUOTE ? "…" : ""}”`;
    return [
      ...this.labels.map(add),
      button("button", `${name} is about this`, () => this.setAspect(), "A"),
      button("button", `Use in place of ${name}`, () => this.setWords(), "W"),
    ];
  }

  row(mark) {
    const aspect = aspectOf(mark);
    const unlink = button("button", "×", () => this.setAspect(mark, null));
    unlink.ariaLabel = unlink.title = "It names no thing";
    const about = aspect ? [" about ", el("strong", el("bdi", this.quote(aspect))), unlink] : " names no thing";
    const choice = (label) =>
      el(`button.${tone(label)}`, label, {
        ariaPressed: String(label === mark.label),
        onclick: () => this.relabel(mark, label),
      });
    const words = el("span.words", el("bdi", this.quote(mark)), el("span.quiet", about));
    words.onclick = ({ target }) => target === unlink || this.choose(mark);
    const reject = button("button.reject", "Reject", () => this.reject(mark));
    const choices = [this.labels.map(choice), this.traitMenu(mark), reject];
    return el("li", { ariaCurrent: String(mark === this.current) }, words, choices);
  }

  traitMenu(mark) {
    const title = (trait) => ({ [PLAIN]: "no request or harm", [REQUEST]: "request" })[trait] ?? `harm: ${trait}`;
    const menu = el("select", { ariaLabel: "Request or harm" }, this.traits.map((each) => new Option(title(each), each)));
    menu.value = mark.trait ?? PLAIN;
    menu.classList.toggle("chosen", menu.value !== PLAIN);
    menu.onchange = () => {
      this.setTrait(mark, menu.value);
      $("#review").focus({ preventScroll: true }); // In the menu, S would choose “safety”, and not skip.
    };
    return menu;
  }
}

/** The text is cut at the model's own edges, though never inside what shows as one character. */
function wordsOf(text, edges) {
  const words = [];
  let start = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    const end = start + Array.from(segment).length;
    if (!edges.has(start) && words.length) words.at(-1).end = end;
    else if (segment.trim()) words.push({ start, end });
    start = end;
  }
  return words;
}

/** Harm is a complaint, and a request is never praise. */
function goTogether(label, trait) {
  if (trait === REQUEST) return label !== "positive";
  return (trait ?? PLAIN) === PLAIN || label === "negative";
}

const isSamePlace = (a, b) => a.start === b.start && a.end === b.end;
const isSameMark = (a, b) => isSamePlace(a, b) && a.aspect_start === b.aspect_start && a.aspect_end === b.aspect_end;
const overlaps = (a, b) => a.start < b.end && b.start < a.end;
const aspectOf = ({ aspect_start: start, aspect_end: end }) => (start === null ? null : { start, end });
