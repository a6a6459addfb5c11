// Starting a page, and asking for the token if the server wants one.

import { setToken } from "./api.js";
import { $, el, problem } from "./view.js";

/** Calls `load` until the server lets it in. Then it shows the page, and calls `start` with what was loaded. */
export function unlockThen(load, start) {
  const token = el("input", { type: "password", required: true, autocomplete: "off" });
  const form = el("form.card.unlock", el("label", "This server needs its token", token), el("button", "Unlock"));
  const trouble = $("#trouble");

  async function attempt() {
    form.inert = true;
    try {
      const loaded = await load();
      trouble.replaceChildren();
      form.remove();
      $("main").hidden = false;
      start(loaded);
    } catch (error) {
      form.inert = false;
      if (error.status !== 401) return trouble.replaceChildren(problem(error));
      if (form.isConnected) trouble.replaceChildren(problem(new Error("That is not this server's token.")));
      trouble.after(form);
      token.select();
    }
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    setToken(token.value);
    attempt();
  });
  attempt();
}
