// Small pieces of the page. Strings only ever become text nodes, so a review can never become markup.

import { plain } from "./words.js";

const POLARITIES = ["positive", "negative"];
const NO_VERDICT = ["unsure", "not mentioned"];
// They could reorder or hide text. Each becomes one character that shows nothing, so offsets still hold.
const CONTROL = /[\0-\x08\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

export const $ = (selector) => document.querySelector(selector);

/** An element, from "tag.class.class" and its children. Empty ones are left out, and a plain object sets properties. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child?.constructor === Object) Object.assign(element, child);
    else if (child || child === 0) element.append(typeof child === "string" ? child.replace(CONTROL, "\u2060") : child);
  }
  return element;
}

/** A button that submits nothing, with the `key` that does the same. */
export const button = (name, title, onclick, key) =>
  el(name, { type: "button", onclick }, title, key && [" ", el("kbd", { ariaHidden: "true" }, key)]);

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const tone = (label) => (POLARITIES.includes(label) ? label : NO_VERDICT.includes(label) ? "none" : "other");
export const chip = (label, text = label) => el(`bdi.chip.${tone(label)}`, text);
export const problem = (error) => el("p.error", plain(error.message));
export const confidence = ({ label, scores }) => scores[label] ?? Math.max(...Object.values(scores));

export function bar(share, kind = "other") {
  const fill = el("span");
  fill.style.width = `${100 * share}%`;
  return el(`span.bar.${kind}`, fill);
}

/** On a phone each row becomes a block, and `data-name` labels its cells. */
export function table(names, rows) {
  const head = names.map((name) => Object.assign(el("th", name), { scope: "col" }));
  const body = rows.map((cells) =>
    el("tr", cells.map((content, index) => {
      const cell = el("td", el("div", content));
      cell.dataset.name = names[index];
      return cell;
    })),
  );
  return el("table", el("thead", el("tr", head)), el("tbody", body));
}

/** What an answer judges: its opinions, and the aspects that have none. Categories stand for their opinions. */
export function verdicts(result) {
  if (!result?.aspects) return result ? [result] : [];
  const { aspects, opinions } = result;
  if (aspects.some(({ start }) => start === null)) return aspects;
  const covered = new Set(opinions.map((each) => each.aspect_start));
  return [...opinions, ...aspects.filter(({ start }) => !covered.has(start))].sort((a, b) => a.start - b.start);
}

export function caption({ aspect, opinion, request, harm }) {
  const trait = harm ? `(harm: ${harm})` : request && "(request)";
  return [aspect, opinion && `“${opinion}”`, trait].filter(Boolean).join(" ");
}

/** The text with its aspects and opinions marked. The server counts code points, and a JavaScript string does not. */
export function marked(text, result, most = Infinity) {
  const characters = Array.from(text);
  const owners = new Array(Math.min(characters.length, most)).fill(null);
  for (const each of [...(result?.opinions ?? []), ...(result?.aspects ?? [])]) {
    if (each.start !== null) owners.fill(each, each.start, each.end);
  }
  const parts = [];
  for (let [start, end] = [0, 1]; start < owners.length; end++) {
    const owner = owners[start];
    if (owners[end] === owner) continue;
    const words = characters.slice(start, end).join("");
    parts.push(owner ? el(`${owner.opinion ? "span.opinion" : "mark"}.${tone(owner.label)}`, words) : words);
    start = end;
  }
  return el("p.review", { dir: "auto" }, parts, characters.length > most && "…");
}
