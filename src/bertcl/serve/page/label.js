// The labelling page: decisions go to the server, which answers with the next review.

import { json } from "./api.js";
import { Editor } from "./editor.js";
import { showProgress } from "./progress.js";
import { unlockThen } from "./unlock.js";
import { $, el, problem } from "./view.js";

const POLL_MILLISECONDS = 700;

let editor, view;
let busy = false;
let sent = 0; // A look at the server that began before the last action is out of date.

const look = () => json("v1/labelling");

async function send(action, body = {}) {
  if (busy) return;
  [busy, sent] = [true, sent + 1];
  try {
    const answer = await json(`v1/${action}`, body);
    $("#trouble").replaceChildren();
    if (action === "learn") refresh(answer);
    else open(answer);
  } catch (error) {
    $("#trouble").replaceChildren(problem(error));
    $("#trouble").scrollIntoView({ block: "nearest" });
    if (error.status === 422 && action !== "learn") await look().then(open, () => {});
  }
  busy = false;
}

function open(latest) {
  const { offer, status } = (view = latest);
  const number = (status.train + status.test + 1).toLocaleString("en");
  $("#caption").textContent = offer
    ? `Review ${number}${offer.is_test ? ", kept for testing" : ""}. Mend the marks until they are all its opinions.`
    : "That was the last review. Press “Learn now” to teach the model what you decided.";
  editor.open(offer ?? { text: "", marks: [] });
  showProgress(status);
  $("#review").focus({ preventScroll: true });
  $("#caption").scrollIntoView({ block: "nearest" });
}

/** New suggestions replace the old ones only in a review that the labeller has not begun on. */
function refresh({ offer, status }) {
  showProgress((view.status = status));
  const isNews = offer?.text === editor.text && JSON.stringify(offer.marks) !== JSON.stringify(editor.marks);
  if (isNews && !editor.isTouched) editor.open(offer);
}

async function poll() {
  const before = sent;
  const latest = busy || document.hidden ? null : await look().catch(() => null);
  if (latest && before === sent) refresh(latest);
  setTimeout(poll, POLL_MILLISECONDS);
}

function enableButtons() {
  const { train, test, skipped } = view.status;
  for (const name of ["accept", "nothing", "skip"]) $(`#${name}`).disabled = !view.offer;
  $("#undo").disabled = !editor.earlier.length && !(train + test + skipped);
}

const BUTTONS = {
  accept: () => send("decide", { text: editor.text, marks: editor.marks }),
  nothing: () => send("decide", { text: editor.text, marks: [] }),
  skip: () => send("skip", { text: editor.text }),
  undo: () => (editor.earlier.length ? editor.undo() : send("undo")),
  learn: () => send("learn"),
};
const BUTTON_KEYS = { enter: "accept", n: "nothing", s: "skip", u: "undo", l: "learn" };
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
};

function press(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || (key === "enter" && event.target.matches("button"))) return;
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
  editor = new Editor(first.labels, enableButtons);
  for (const [name, act] of Object.entries(BUTTONS)) {
    $(`#${name}`).addEventListener("click", (event) => {
      $("#review").focus({ preventScroll: true }); // Enter then accepts, and does not press this button again.
      if (event.detail < 2 || name === "undo") act(); // The second half of a double click would decide the next review.
    });
  }
  window.addEventListener("keydown", press);
  open(first);
  poll();
});
