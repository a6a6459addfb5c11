import { json, setToken } from "./api.js";
import { setUpAsking } from "./ask.js";
import { loadDomains } from "./domains.js";
import { setUpFiles } from "./file.js";
import { $, problem } from "./view.js";

const POLL_MILLISECONDS = 5000;
const [unlock, trouble] = [$("#unlock"), $("#trouble")];

async function start() {
  const [{ version, preset, limits }] = await Promise.all([json("v1/about"), loadDomains()]);
  if (!$("main").hidden) return;
  $("#about").textContent = `bertcl ${version}, preset ${preset}.`;
  setUpAsking(loadDomains);
  setUpFiles(limits);
  trouble.replaceChildren();
  [unlock.hidden, $("main").hidden] = [true, false];
  // A look that fails is not worth a message: the next request says what is wrong.
  setInterval(() => document.hidden || loadDomains().catch(() => {}), POLL_MILLISECONDS);
}

function explain(error) {
  if (error.status !== 401) return trouble.replaceChildren(problem(error));
  if (!unlock.hidden) trouble.replaceChildren(problem(new Error("That is not this server's token.")));
  unlock.hidden = false;
  unlock.elements.token.select();
}

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(unlock.elements.token.value);
  start().then(() => $("textarea").focus(), explain);
});

start().catch(explain);
