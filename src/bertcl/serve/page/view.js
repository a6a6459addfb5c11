// Small pieces of the page. Strings only ever become text nodes, so a review can never become markup.

const POLARITIES = ["positive", "negative"];
const NO_VERDICT = ["unsure", "not mentioned"];

export const $ = (selector) => document.querySelector(selector);

/** An element, from "tag.class.class" and its children. Empty children are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const tone = (label) => (POLARITIES.includes(label) ? label : NO_VERDICT.includes(label) ? "none" : "other");
export const chip = (label, text = label) => el(`bdi.chip.${tone(label)}`, text);
export const problem = (error) => el("p.error", error.message);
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

/** The text with its aspects marked. The server counts characters, where a JavaScript string counts UTF-16 units. */
export function marked(text, aspects) {
  const characters = Array.from(text);
  const parts = [];
  let done = 0;
  for (const { start, end, label } of aspects) {
    if (start === null || start < done) continue;
    parts.push(characters.slice(done, start).join(""), el(`mark.${tone(label)}`, characters.slice(start, end).join("")));
    done = end;
  }
  return Object.assign(el("p.review", parts, characters.slice(done).join("")), { dir: "auto" });
}
