// A file: the server reads it into rows, and the page asks for their answers a batch at a time.

import { answer, json, settingsOf } from "./api.js";
import { chosenFiles, copyOf, formData, watchDrops } from "./drop.js";
import { findings } from "./findings.js";
import { forgetReading, readingOf, showReading } from "./reading.js";
import { downloads, preview, summary } from "./table.js";
import { $, el, problem } from "./view.js";

const BATCH_ROWS = 64;
const BATCH_BYTES = 20_000;

export function setUpFiles(limits) {
  const form = $("#file-form");
  const { file: picker, again, stop } = form.elements;
  const [status, output, progress] = [$("#file-status"), $("#file-result"), $("progress")];
  let chosen, latest, asked;

  const choices = () => String(new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "file")));

  function choose(files, folders = []) {
    if (!files.length) return;
    chosen = chosenFiles(files, folders);
    forgetReading(form);
    run();
  }

  async function run() {
    latest?.abort();
    const { signal } = (latest = new AbortController());
    $("#file-name").textContent = chosen.files[0].name;
    status.replaceChildren(el("p.quiet", "Working…"));
    output.replaceChildren();
    progress.removeAttribute("value");
    stop.hidden = progress.hidden = again.hidden = false;
    asked = null;
    showIfStale();

    let job, failure;
    try {
      const [settings, reading] = [settingsOf(form), readingOf(form, chosen.files[0])];
      const files = await copyOf(chosen, limits);
      const sheet = await json(`v1/read?${reading}`, formData(files), signal).catch((error) => {
        if (error.status === 422) showReading(form, { names: error.columns });
        throw error;
      });
      showReading(form, sheet);
      asked = choices();
      reading.set("kind", sheet.kind);
      job = { ...sheet, files, reading, settings };
      await answerAll(job, limits, signal, (share) => (progress.value = share));
    } catch (error) {
      failure = signal.aborted ? new Error("Stopped.") : error;
    }
    if (signal !== latest.signal) return;
    if (document.activeElement === stop) again.focus();
    stop.hidden = progress.hidden = true;
    const hasRows = job && (!failure || job.rows.some((row) => row.result));
    const leftOut = chosen.note && el("p.flag", chosen.note);
    status.replaceChildren(el("div", failure && problem(failure), leftOut, hasRows && summary(job)));
    const hasFindings = hasRows && job.kind === "reviews" && !failure && job.rows.some((row) => row.result);
    if (hasRows) output.append(el("div", hasFindings && findings(job, signal), downloads(job), preview(job)));
    // An error keeps the fields that mend it in view. Someone who has gone on to type a review is left there.
    if (!document.activeElement.matches("textarea")) status.scrollIntoView({ block: failure ? "nearest" : "center" });
  }

  function showIfStale() {
    const isStale = asked !== null && asked !== choices();
    $("#file-stale").hidden = !isStale;
    status.inert = output.inert = isStale;
    again.classList.toggle("second", !isStale);
  }

  picker.addEventListener("change", () => {
    choose([...picker.files]);
    picker.value = ""; // so that the same file can be chosen again after it is mended
  });
  watchDrops(choose);
  stop.addEventListener("click", () => latest.abort());
  form.addEventListener("input", () => chosen && showIfStale());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (chosen) run();
  });
}

/** Gives each row that can be answered its `result`. */
async function answerAll({ kind, rows, settings }, limits, signal, onProgress) {
  if (kind === "aspects" && settings.aspects.length) {
    throw new Error("This file names its own aspects. Empty “Categories”, or say that its rows are whole reviews.");
  }
  const usable = rows.filter((row) => row.item);
  let done = 0;
  for (const batch of batches(usable, limits)) {
    const results = await answer(batch.map((row) => row.item), kind === "reviews", settings, signal);
    batch.forEach((row, index) => (row.result = results[index]));
    onProgress((done += batch.length) / usable.length);
  }
}

function* batches(rows, limits) {
  const [mostRows, mostBytes] = [Math.min(BATCH_ROWS, limits.items), Math.min(BATCH_BYTES, limits.body_bytes / 2)];
  let [batch, bytes] = [[], 0];
  for (const row of rows) {
    const size = new TextEncoder().encode(JSON.stringify(row.item)).length;
    if (batch.length && (batch.length === mostRows || bytes + size > mostBytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(row);
    bytes += size;
  }
  if (batch.length) yield batch;
}
