// What a file's reviews say most, and the full findings as a page to keep.

import { report, saver } from "./table.js";
import { bar, count, el, percent, problem } from "./view.js";

const MOST_TOPICS = 6;
const MOST_REASONS = 3;
const COLUMNS = { date: "Trends over", stars: "Stars in", by: "Compare by" };
const GIVEN = { topics: "Topic sheet", baseline: "Earlier summary" };
const DATE_ORDERS = { "": "Tell from the file", dmy: "Day first", mdy: "Month first", ymd: "Year first" };
const PRIVACY = {
  quotes: ["Reviews", { "": "Quote every one", false: "Figures alone" }],
  keep_personal: ["Personal data", { "": "Mask, except names", true: "Keep" }],
};

export function findings(job, signal) {
  const content = el("div.stack");
  async function show() {
    const given = job.given;
    content.replaceChildren(el("p.quiet", "Finding the topics…"));
    const shown = await report(job, [["form", "summary"]], signal)
      .then((response) => response.json())
      .then((summary) => [el("div.halves", headlines(summary), topics(summary)), fullPage(job, summary.hints)])
      .catch((error) => [problem(error)]);
    if (given === job.given) content.replaceChildren(...shown);
  }
  show();
  return el("div.stack.findings", el("div.heading", el("h3", "Findings")), content, nextTime(job, show));
}

function headlines({ alerts, headlines: sentences }) {
  const urgent = alerts.slice(0, MOST_TOPICS).map(({ text }) => el("li", el("strong", "Alert: "), text));
  return el("ul.headlines", urgent, sentences.map((sentence) => el("li", sentence)));
}

/** The two files that carry topics from one export to the next. Every download is sorted by those that are given. */
function nextTime(job, show) {
  const pickers = Object.entries(GIVEN).map(([name, title]) => {
    function onchange({ target }) {
      job.given = { ...job.given, [name]: target.files[0] };
      show();
    }
    return el("label", title, el("input", { type: "file", name, onchange }));
  });
  const trouble = el("div", { role: "alert" });
  const sheet = saver(job, "Download the topics", "topics.csv", () => [["form", "topics"]], trouble);
  const summary = saver(job, "Download the summary", "summary.json", () => [["form", "summary"]], trouble);
  const hint = el("span.quiet", "Edit the topics, or keep the summary to compare the next export with.");
  return el("details", el("summary", "Your own topics, and last time"), el("div.stack", el("div.fields", pickers), el("div.actions", sheet, summary, hint), trouble));
}

function topics({ topics: all, reviews }) {
  const worst = all.filter(({ negative }) => negative).slice(0, MOST_TOPICS);
  const most = Math.max(...worst.map(({ negative }) => negative));
  const rows = worst.map(({ topic, negative, reasons, new: isNew }) => {
    const complaints = reasons.filter(({ label, kind }) => label === "negative" && kind === "cause").slice(0, MOST_REASONS);
    return el(
      "li",
      el("strong", el("bdi", topic), isNew && " (new)"),
      bar(negative / most, "negative"),
      el("span", { title: `${percent(negative / reviews)} of the reviews` }, negative.toLocaleString("en")),
      el("small", complaints.map(({ reason, count: times }, index) => [index > 0 && ", ", el("bdi", reason), ` (${times})`])),
    );
  });
  return rows.length > 0 && el("div", el("p.quiet", `Complaints, in ${count(reviews, "review")}`), el("ol.topics", rows));
}

/** The likely columns are chosen already. */
function fullPage(job, hints) {
  const others = job.columns.filter((name) => !job.text_columns.includes(name));
  const field = (title, name, options) => el("label", title, el("select", { name }, options));
  const fields = Object.entries(COLUMNS).map(([name, title]) => {
    const likely = hints.find(({ flag }) => flag === `--${name}`)?.column;
    return field(title, name, [new Option("No column", ""), others.map((each) => new Option(each, each, false, each === likely))]);
  });
  const choices = (titles) => Object.entries(titles).map(([value, title]) => new Option(title, value));
  const asOf = el("label", "Count “2 days ago” from", el("input", { type: "date", name: "as_of" }));
  const ofColumns = others.length > 0 && [fields, field("Order of a date", "date_order", choices(DATE_ORDERS)), asOf];
  const privacy = Object.entries(PRIVACY).map(([name, [title, titles]]) => field(title, name, choices(titles)));
  const form = el("form", el("div.fields", ofColumns, privacy));
  const options = () => [["form", "findings"], ...[...new FormData(form)].filter(([, value]) => value)];
  const trouble = el("div", { role: "alert" });
  const save = saver(job, "Download the findings", "findings.html", options, trouble);
  form.append(el("div", el("div.actions", save, el("span.quiet", "One page with every topic.")), trouble));
  return form;
}
