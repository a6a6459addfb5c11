// A file's answers: in sum, row by row, and as downloads.

import { call } from "./api.js";
import { formData } from "./drop.js";
import { button, caption, chip, confidence, count, el, marked, percent, problem, table, verdicts } from "./view.js";
import { plain } from "./words.js";

const ROWS_SHOWN = 50;
const MOST_CHARACTERS = 1500;
const MOST_VERDICTS = 20;
const PREVIEW = ["Review", "Answer", "Domain"];
const DOWNLOADS = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines" };

export function summary({ rows, notes }) {
  const tally = new Map();
  for (const { label } of rows.flatMap(({ result }) => verdicts(result))) tally.set(label, (tally.get(label) ?? 0) + 1);
  const answered = rows.filter((row) => row.result).length.toLocaleString("en");
  const ranked = [...tally].sort((a, b) => b[1] - a[1]);
  const chips = ranked.map(([label, number]) => chip(label, `${number.toLocaleString("en")} ${label}`));
  return [
    el("p.chips", el("strong", `Answered ${answered} of ${count(rows.length, "row")}`), chips),
    notes.map((note) => el("p.flag", plain(note))),
  ];
}

export function preview({ rows }) {
  const shown = table(PREVIEW, []);
  const more = button("button.second", "Show more rows", showMore);

  function showMore() {
    const body = shown.tBodies[0];
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_SHOWN).map(previewCells);
    body.append(...table(PREVIEW, next).tBodies[0].rows);
    more.hidden = body.rows.length === rows.length;
  }

  showMore();
  return el("div.preview", shown, more);
}

function previewCells({ text, result, error }) {
  const all = verdicts(result);
  const title = (each) => `${caption(each)}: ${each.label} ${percent(confidence(each))}`;
  const rest = all.length > MOST_VERDICTS && `and ${(all.length - MOST_VERDICTS).toLocaleString("en")} more`;
  const remarks = result ? [all.length ? rest : "nothing found", ...result.flags] : [error ?? "not answered"];
  const chips = all.slice(0, MOST_VERDICTS).map((each) => chip(each.label, title(each)));
  return [
    marked(text, result, MOST_CHARACTERS),
    el("div.chips", chips, remarks.filter(Boolean).map((remark) => el("span.quiet", remark))),
    el("bdi", result?.domain),
  ];
}

/** The server keeps nothing, so it gets the file again, with a line for each row's answer. */
export function report({ files, rows, reading, given = {} }, options, signal) {
  const body = formData(files);
  body.append("answers", new Blob(rows.map(({ result }) => `${JSON.stringify(result ? { ...result, text: "" } : null)}\n`)));
  for (const [name, file] of Object.entries(given)) if (file) body.append(name, file);
  return call(`v1/report?${new URLSearchParams([...reading, ...options])}`, body, signal);
}

/** A button that saves a report. What goes wrong is said in `trouble`. */
export function saver(job, title, ending, options, trouble) {
  async function save({ currentTarget: pressed }) {
    trouble.replaceChildren();
    pressed.ariaBusy = "true";
    try {
      const href = URL.createObjectURL(await (await report(job, options())).blob());
      el("a", { href, download: `${job.files[0].name.replace(/\.[^.]*$/, "")}-${ending}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      trouble.append(problem(error));
      trouble.scrollIntoView({ block: "nearest" });
    }
    pressed.ariaBusy = "false";
  }

  return button("button.second", title, save);
}

export function downloads(job) {
  const trouble = el("div", { role: "alert" });
  const buttons = Object.entries(DOWNLOADS).map(([form, title]) =>
    saver(job, `Download ${title}`, `answers.${form}`, () => [["form", form]], trouble),
  );
  return el("div", el("div.heading", el("h3", "Every answer"), el("div.actions", buttons)), trouble);
}
