// The reader's edits: a list that this browser keeps, so that they survive a reload and each can be undone.

import { $, button, counted, el, fill } from "./dom.js";
import { about } from "./reviews.js";
import { saveSheet } from "./tables.js";
import { arrange } from "./topics.js";

const STORED_AS = `bertcl-findings-${about.digest}`;
const START_AGAIN = { kind: "reset", told: "The topics are as they were found." };

let edits = [];
let isKept = true;
let afterEdit;

export function startEdits(onChange) {
  afterEdit = onChange;
  window.addEventListener("storage", ({ key }) => key === STORED_AS && (restore(), afterEdit())); // from another tab
  restore();
}

/** An edit's `told` says what it did. */
export const makeEdit = (edit) => keep([...edits, edit]);

function restore() {
  try {
    apply(JSON.parse(localStorage.getItem(STORED_AS)) ?? []);
  } catch {
    apply([]); // The browser gives this page no storage, which the first edit will say.
  }
}

function keep(latest) {
  try {
    localStorage.setItem(STORED_AS, JSON.stringify(latest));
    isKept = true;
  } catch {
    isKept = false;
  }
  apply(latest);
  afterEdit();
}

function apply(latest) {
  edits = latest;
  const standing = edits.slice(edits.findLastIndex(({ kind }) => kind === START_AGAIN.kind) + 1);
  arrange(standing);
  const where = isKept
    ? "kept in this browser only"
    : "which this browser cannot keep: save the sheet before you leave";
  const state = `${counted(standing.length, "edit")} to the topics, ${where}.`;
  fill(
    $("#edits p"),
    edits.length > 0 && [el("span.screen", edits.at(-1).told, " "), standing.length > 0 && el("span.note", state)],
  );
  $("#edits").classList.toggle("has-edits", edits.length > 0);
  const hadFocus = $("#edits").contains(document.activeElement);
  fill(
    $("#edits div"),
    edits.length > 0 && button("button", "Undo", () => keep(edits.slice(0, -1))),
    standing.length > 1 && button("button", "Undo all", () => makeEdit(START_AGAIN)),
    standing.length > 0 && button("button.main", "Save topic sheet", saveSheet),
  );
  if (hadFocus) $("#edits button")?.focus();
}
