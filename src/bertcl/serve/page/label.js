// The labelling page: decisions go to the server, which answers with the next review.

import { json } from "./api.js";
import { Editor } from "./editor.js";
import { showProgress } from "./progress.js";
import { unlockThen } from "./unlock.js";
import { $, el, problem } from "./view.js";

const POLL_MILLISECONDS = 700;
const GLANCE_MILLISECONDS = 400; // A decision that comes sooner after the last is the second half of a double press.
const UNDONE = {
  accepted: "These are your own marks.",
  nothing: "You had chosen “Nothing here”.",
  skipped: "You had skipped it.",
};
const DECIDING = ["accept", "nothing", "skip"];
const WINDOW = `?window=${(sessionStorage.window ??= Math.random().toString(36).slice(2))}`;

let editor, view;
let busy = false;
let unseen = false; // The timer that runs while a review is too new to have been read.
let lost = false; // The server did not answer the last look.
let sent = 0; // A look at the server that began before the last action is out of date.

const look = () => json(`v1/labelling${WINDOW}`);

async function send(action, body = {}) {
  if (busy) return;
  [busy, sent] = [true, sent + 1];
  try {
    const answer = await json(`v1/${action}${WINDOW}`, body);
    $("#trouble").replaceChildren();
    if (action === "learn") refresh(answer);
    else open(answer, action);
  } catch (error) {
    $("#trouble").replaceChildren(problem(error));
    $("#trouble").scrollIntoView({ block: "nearest" });
    if (error.status === 422 && action !== "learn") await look().then(open, () => {});
  }
  busy = false;
}

function open(latest, action) {
  const { offer, word_edges, status } = (view = latest);
  const number = (status.train + status.test + 1).toLocaleString("en");
  const advice = UNDONE[offer?.was] ?? "Mend the marks until they are all its opinions.";
  $("#caption").textContent = offer
    ? `Review ${number}${offer.is_test ? ", kept for testing" : ""}. ${advice}`
    : "That was the last review. Press “Learn now” to teach the model what you decided.";
  // “Nothing here” and “Skip” save no marks, so undoing them brings back those that were on the screen.
  const cleared = action === "undo" && offer.was !== "accepted";
  const shown = cleared && (offer.text === editor.text ? editor : editor.left.get(offer.text));
  clearTimeout(unseen);
  unseen = ["decide", "skip"].includes(action) && setTimeout(seen, GLANCE_MILLISECONDS);
  editor.open({ text: offer?.text ?? "", marks: (shown || offer)?.marks ?? [] }, word_edges);
  showProgress(status);
  $("#review").focus({ preventScroll: true });
  $("#caption").scrollIntoView({ block: "nearest" });
}

function seen() {
  unseen = false;
  enableButtons();
}

/** New suggestions replace the old ones only in a review that the labeller has not begun on. */
function refresh({ offer, word_edges, status }) {
  showProgress((view.status = status));
  const isNews = offer?.text === editor.text && JSON.stringify(offer.marks) !== JSON.stringify(editor.marks);
  if (isNews && !offer.was && !editor.isTouched) editor.open(offer, word_edges);
}

async function poll() {
  const before = sent;
  try {
    const latest = busy || document.hidden ? null : await look();
    if (latest && before === sent) refresh(latest);
    if (latest && lost) $("#trouble").replaceChildren();
    if (latest) lost = false;
  } catch (error) {
    if (!lost) $("#trouble").replaceChildren(problem(error));
    lost = true;
    showProgress({ ...view.status, learning: null, can_learn: false });
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

function enableButtons() {
  const { train, test, skipped } = view.status;
  for (const name of DECIDING) {
    Object.assign($(`#${name}`), { disabled: !view.offer, ariaDisabled: String(Boolean(unseen) && !editor.isTouched) });
  }
  $("#undo").disabled = !editor.earlier.length && !(train + test + skipped);
  $("#redo").hidden = !editor.later.length;
}

const BUTTONS = {
  accept: () => send("decide", { text: editor.text, marks: editor.marks }),
  nothing: () => send("decide", { text: editor.text, marks: [] }),
  skip: () => send("skip", { text: editor.text }),
  undo: () => (editor.earlier.length ? editor.undo() : send("undo")),
  redo: () => editor.later.length && editor.redo(),
  learn: () => send("learn"),
};
const BUTTON_KEYS = { enter: "accept", n: "nothing", s: "skip", u: "undo", r: "redo", l: "learn" };
const MOVING_KEYS = {
  arrowup: () => editor.move(-1),
  arrowdown: () => editor.move(1),
  arrowleft: (event) => editor.step(-1, event.shiftKey),
  arrowright: (event) => editor.step(1, event.shiftKey),
  escape: () => editor.select(null),
};
const CHANGING_KEYS = {
  x: () => editor.reject(),
  delete: () => editor.reject(),
  a: () => editor.setAspect(),
  w: () => editor.setWords(),
  t: (event) => editor.nextTrait(event.shiftKey ? -1 : 1),
};

function press(event) {
  const key = event.key.toLowerCase();
  const isTaken = event.target.closest("select") || (key === "enter" && event.target.matches("button"));
  if (event.ctrlKey || event.metaKey || event.altKey || isTaken) return;
  const label = view.labels[key - 1];
  const change = view.offer && (MOVING_KEYS[key] ?? CHANGING_KEYS[key] ?? (label && (() => editor.label(label))));
  if (!change && !BUTTON_KEYS[key]) return;
  event.preventDefault();
  if (event.repeat && !MOVING_KEYS[key]) return; // A key that is held down must not decide reviews unseen.
  if (change) change(event);
  else $(`#${BUTTON_KEYS[key]}`).click();
}

unlockThen(look, (first) => {
  $("#summary").append("Labelling ", el("bdi", first.domain));
  $("#saved").append("Each decision is saved at once in ", el("bdi", first.folder), ".");
  editor = new Editor(first, enableButtons);
  for (const [name, act] of Object.entries(BUTTONS)) {
    $(`#${name}`).addEventListener("click", (event) => {
      $("#review").focus({ preventScroll: true }); // Enter then accepts, and does not press this button again.
      if (event.currentTarget.ariaDisabled !== "true") act();
    });
  }
  // The second half of a double click would land on whatever has taken the button's place.
  const once = (event) => event.detail > 1 && event.target.closest("button:not(#undo, #redo)") && event.stopPropagation();
  $("#desk").addEventListener("click", once, { capture: true });
  window.addEventListener("keydown", press);
  open(first);
  poll();
});
