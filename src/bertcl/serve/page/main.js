import { json } from "./api.js";
import { setUpAsking } from "./ask.js";
import { loadDomains } from "./domains.js";
import { setUpFiles } from "./file.js";
import { unlockThen } from "./unlock.js";
import { $ } from "./view.js";

const POLL_MILLISECONDS = 5000;

const load = () => Promise.all([json("v1/about"), loadDomains()]);

unlockThen(load, ([{ version, preset, limits }]) => {
  $("#about").textContent = `bertcl ${version}, preset ${preset}.`;
  setUpAsking(loadDomains);
  setUpFiles(limits);
  setTimeout(poll, POLL_MILLISECONDS);
});

/** A look that fails is not worth a message: the next request says what is wrong. */
async function poll() {
  if (!document.hidden) await loadDomains().catch(() => {});
  setTimeout(poll, POLL_MILLISECONDS);
}
