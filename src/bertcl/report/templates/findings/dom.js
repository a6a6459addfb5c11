// Small pieces of the page. A string only ever becomes a text node, so a review can never become markup.

const TURN_MILLISECONDS = 25; // Work that takes longer stops to let the browser draw, and hear the keyboard.

export const $ = (selector) => document.querySelector(selector);

/** An element, from "tag.class.class" and its children. Empty ones are left out, and a plain object sets properties. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child?.constructor === Object) Object.assign(element, child);
    else if (child) element.append(child);
  }
  return element;
}

export const button = (name, title, onclick) => el(name, { type: "button", onclick }, title);
export const option = (title, value) => el("option", { value, dir: "auto" }, title);
export const field = (title, control) => el("label", el("span", title), control);
export const note = (...children) => el("p.note", children);
export const joined = (items, joint) => items.filter(Boolean).map((item, index) => [index > 0 && joint, item]);

/** A user's words. Those in Arabic or Hebrew cannot reorder the sentence around them. */
export const named = (text) => el("bdi", { dir: "auto" }, text);

/** The first few items, and a button that adds the rest. */
export function firstFew(list, items, most, show) {
  const count = number(items.length);
  const title = [el("span.screen", `Show all ${count}`), el("span.paper", `The first ${most} of ${count}.`)];
  const more = button("button.link", title, () => {
    list.append(...items.slice(most).map(show));
    Object.assign(list.children[most], { tabIndex: -1 }).focus();
    more.remove();
  });
  return [fill(list, items.slice(0, most).map(show)), items.length > most && more];
}

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
}

/** Does the work for each item without freezing the page. It gives up, and returns false, once it is not wanted. */
export async function inTurns(items, work, isWanted = () => true) {
  let due = performance.now() + TURN_MILLISECONDS;
  for (const item of items) {
    work(item);
    if (performance.now() < due) continue;
    await pause();
    if (!isWanted()) return false;
    due = performance.now() + TURN_MILLISECONDS;
  }
  return true;
}

/** A message, since a timer waits for a second or more in a tab that is behind another. */
function pause() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}
