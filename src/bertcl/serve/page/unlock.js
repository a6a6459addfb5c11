// Starting a page, and asking for the token whenever the server wants one. It lasts as long as the tab.

import { $, el, problem } from "./view.js";

let asking, typed;

export const token = () => sessionStorage.getItem("token");

/** Waits until the token is another than the one that was `refused`. Calls that wait together share one form. */
export async function askForToken(refused) {
  if (token() !== refused) return;
  await (asking ??= new Promise((resolve) => {
    const field = el("input", { type: "password", required: true, autocomplete: "off" });
    const form = el("form.card.unlock", el("label", "This server needs its token", field), el("button", "Unlock"));
    form.addEventListener("keydown", (event) => event.stopPropagation()); // The labelling page has one-key commands.
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      typed = field.value.replace(/[^!-~]/g, ""); // fetch throws on what a header cannot hold
      sessionStorage.setItem("token", typed);
      $("#trouble").replaceChildren();
      form.remove();
      asking = null;
      resolve();
    });
    if (refused === typed) $("#trouble").replaceChildren(problem(new Error("That is not this server's token.")));
    $("#trouble").after(form);
    field.focus();
  }));
}

/** Shows the page once `load` has succeeded, and calls `start` with what was loaded. */
export async function unlockThen(load, start) {
  try {
    const loaded = await load();
    $("main").hidden = false;
    start(loaded);
  } catch (error) {
    $("#trouble").replaceChildren(problem(error));
  }
}
