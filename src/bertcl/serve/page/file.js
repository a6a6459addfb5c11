// A file: the server reads it into rows, the page asks for their answers a batch at a time, and the server writes them.

import { answer, call, json, settingsOf } from "./api.js";
import { $, chip, confidence, count, el, marked, percent, problem, table } from "./view.js";

const BATCH_ROWS = 64;
const BATCH_BYTES = 20_000;
const ROWS_SHOWN = 50;
const PREVIEW = ["Review", "Answer", "Domain"];
const READ_OPTIONS = ["kind", "text", "aspect", "sheet", "encoding", "delimiter", "format", "header"];
const DOWNLOADS = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines" };

export function setUpFiles(limits) {
  const form = $("#file-form");
  const { file: picker, again, stop } = form.elements;
  const [status, output, progress] = [$("#file-status"), $("#file-result"), $("progress")];
  let file, latest;

  async function run(chosen) {
    if (!chosen) return;
    file = chosen;
    latest?.abort();
    const mine = (latest = new AbortController());
    $("#file-name").textContent = file.name;
    status.replaceChildren(el("p.quiet", "Working…"));
    output.replaceChildren();
    progress.removeAttribute("value");
    stop.hidden = progress.hidden = again.hidden = false;

    let sheet, failure;
    try {
      sheet = await read(file, form, limits, mine.signal);
      await answerAll(sheet, settingsOf(form), limits, mine.signal, (share) => (progress.value = share));
    } catch (error) {
      failure = mine.signal.aborted ? new Error("Stopped.") : error;
    }
    if (mine !== latest) return;
    if (document.activeElement === stop) again.focus();
    stop.hidden = progress.hidden = true;
    const hasRows = sheet && (!failure || sheet.rows.some((row) => row.result));
    status.replaceChildren(el("div", failure && problem(failure), hasRows && summary(sheet)));
    if (hasRows) output.replaceChildren(downloads(sheet, file.name), preview(sheet));
  }

  picker.addEventListener("change", () => {
    run(picker.files[0]);
    picker.value = ""; // so that the same file can be chosen again after it is mended
  });
  stop.addEventListener("click", () => latest.abort());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run(file);
  });
  // The whole window takes a drop, since a near miss would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    window.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      $("#drop").classList.toggle("over", type === "dragover");
      if (type !== "drop") return;
      $("#file").scrollIntoView();
      run(event.dataTransfer.files[0]);
    });
  }
}

async function read(file, form, limits, signal) {
  if (file.size > limits.file_bytes) {
    throw new Error(`The limit is ${limits.file_bytes / 1e6} MB. Split the file, or use the bertcl command.`);
  }
  const options = READ_OPTIONS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
  const query = new URLSearchParams([["name", file.name.slice(-200)], ...options]);
  return json(`v1/read?${query}`, file, signal);
}

/** Gives each row that can be answered its `result`. */
async function answerAll({ kind, rows }, settings, limits, signal, onProgress) {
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

const verdicts = ({ result }) => (result ? (result.aspects ?? [result]) : []);
const fault = (row) => (row.result ? null : (row.error ?? "not answered"));

function summary({ rows, notes }) {
  const tally = new Map();
  for (const { label } of rows.flatMap(verdicts)) tally.set(label, (tally.get(label) ?? 0) + 1);
  const answered = rows.filter((row) => row.result).length.toLocaleString("en");
  const ranked = [...tally].sort((a, b) => b[1] - a[1]);
  const chips = ranked.map(([label, number]) => chip(label, `${number.toLocaleString("en")} ${label}`));
  return [
    el("p.chips", el("strong", `Answered ${answered} of ${count(rows.length, "row")}`), chips),
    notes.map((note) => el("p.flag", note)),
  ];
}

function preview({ rows }) {
  const shown = table(PREVIEW, []);
  const more = button("Show more rows", showMore);

  function showMore() {
    const body = shown.tBodies[0];
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_SHOWN).map(previewCells);
    body.append(...table(PREVIEW, next).tBodies[0].rows);
    more.hidden = body.rows.length === rows.length;
  }

  showMore();
  return el("div.preview", shown, more);
}

function previewCells(row) {
  const { text, result } = row;
  const caption = (each) => `${each.aspect}: ${each.label} ${percent(confidence(each))}`;
  const chips = verdicts(row).map((each) => chip(each.label, caption(each)));
  const remarks = result ? [...(chips.length ? [] : ["no aspect found"]), ...result.flags] : [fault(row)];
  return [
    marked(text, result?.aspects ?? []),
    el("div.chips", chips, remarks.map((remark) => el("span.quiet", remark))),
    el("bdi", result?.domain),
  ];
}

function downloads(sheet, name) {
  const trouble = Object.assign(el("div"), { role: "alert" });

  async function save(format) {
    trouble.replaceChildren();
    const content = await (await call("v1/write", { format, ...flatten(sheet) })).blob();
    const download = `${name.replace(/\.[^.]*$/, "")}-answers.${format}`;
    const link = Object.assign(el("a"), { href: URL.createObjectURL(content), download });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }

  const buttons = Object.entries(DOWNLOADS).map(([format, title]) =>
    button(`Download ${title}`, () => save(format).catch((error) => trouble.append(problem(error)))),
  );
  return el("div", el("div.actions", buttons), trouble);
}

const button = (title, onclick) => Object.assign(el("button.second", title), { type: "button", onclick });

/** A row for each aspect, and one for a review that has none. The file's own columns come last. */
function flatten({ kind, columns: inputs, rows }) {
  const labels = [...new Set(rows.flatMap(verdicts).flatMap(({ scores }) => Object.keys(scores)))].sort();
  const places = kind === "reviews" ? ["start", "end"] : [];
  const scores = labels.map((label) => `score_${label}`);
  const answers = ["domain", "label", "confidence", ...scores, "revision", "flags", "error"];
  const columns = ["row_number", "text", "aspect", ...places, ...answers];
  for (let name of inputs) {
    while (columns.some((taken) => taken.toLowerCase() === name.toLowerCase())) name = `input_${name}`;
    columns.push(name);
  }
  const cells = (row, index, verdict) => [
    index + 1,
    row.text,
    row.aspect || verdict?.aspect,
    ...places.map((name) => verdict?.[name]),
    row.result?.domain,
    verdict?.label,
    verdict && confidence(verdict),
    ...labels.map((label) => verdict?.scores[label]),
    row.result?.revision,
    row.result?.flags.join("; "),
    fault(row),
    ...row.cells,
  ];
  const lines = (row, index) => (verdicts(row).length ? verdicts(row) : [null]).map((each) => cells(row, index, each));
  return { columns, rows: rows.flatMap(lines) };
}
