// Goes between the first screen and the reviews, and keeps the reader's place in each.

import { $ } from "./dom.js";
import { startEdits } from "./edits.js";
import { showOverview } from "./overview.js";
import { addressOf, currentQuery } from "./query.js";
import { refine, showReader } from "./reader.js";
import { about, readReviews } from "./reviews.js";
import { saveSheet } from "./tables.js";

const searchBox = $("#search");
let left = { top: 0, opener: null }; // Where the first screen was when it was left.

function route() {
  const [query, wasOverview] = [currentQuery(), !$("#overview").hidden];
  if (query && wasOverview) left = { top: scrollY, opener: document.activeElement };
  $("dialog").close();
  [$("#overview").hidden, $("#reader").hidden] = [Boolean(query), !query];
  const isTyping = document.activeElement === searchBox;
  if (searchBox) searchBox.value = query?.words ?? "";
  if (query) {
    showReader(query);
    scrollTo(0, 0);
    if (!isTyping) $("#subject h1").focus({ preventScroll: true });
  } else if (!wasOverview) {
    scrollTo(0, left.top);
    if (!isTyping) refocus(left.opener, $("#overview"));
  }
}

/** An edit draws everything anew, so the element that had the focus is looked for by what it leads to. */
function refocus(element, within) {
  const twin = (each) =>
    each.className === element.className && (each.href ?? each.value) === (element.href ?? element.value);
  const target = element?.isConnected ? element : element && [...within.querySelectorAll("a, button")].find(twin);
  target?.focus({ preventScroll: true });
}

async function redraw() {
  $("dialog").close(); // Another tab may have changed what it is about.
  const [query, focused, top] = [currentQuery(), document.activeElement, scrollY];
  const cards = [...($("#list")?.children ?? [])];
  const place = cards.findIndex((card) => card.contains(focused));
  showOverview();
  if (query) await showReader(query, cards.length);
  scrollTo(0, top);
  if (place < 0) refocus(focused, $(query ? "#reader" : "#overview"));
  else ($("#list").children[place] ?? $("#list").lastChild)?.focus({ preventScroll: true });
}

function search() {
  if (currentQuery()) {
    refine({ words: searchBox.value });
    scrollTo(0, 0);
  } else if (searchBox.value) {
    history.pushState(null, "", addressOf({ words: searchBox.value }));
    route();
  }
}

function press({ key, target }) {
  if ($("dialog").open || target.matches("select, [type=date]") || (target === searchBox && target.value)) return;
  if (key === "Escape" && currentQuery()) location.hash = "";
}

await readReviews();
startEdits(redraw);
showOverview();
const isWide = matchMedia("(min-width: 56rem)");
(isWide.onchange = () => ($("#filters").open = $("#panels").open = isWide.matches || !about.quotes))();
history.scrollRestoration = "manual";
window.addEventListener("hashchange", route);
window.addEventListener("keydown", press);
searchBox?.addEventListener("input", search);
$("#sheet").onclick = saveSheet;
$("#print").onclick = () => print();
document.body.classList.replace("unscripted", "scripted");
if (searchBox?.value && !currentQuery())
  search(); // It was typed while the reviews were being read.
else route();
