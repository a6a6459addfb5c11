// What a file's reviews say most, and the full findings as a page to keep.

import { report, saver } from "./table.js";
import { bar, count, el, percent, problem } from "./view.js";

const MOST_TOPICS = 6;
const MOST_REASONS = 3;
const COLUMNS = { date: "Trends over", stars: "Stars in", by: "Compare by" };
const DATE_ORDERS = { "": "Tell from the file", dmy: "Day first", mdy: "Month first", ymd: "Year first" };

export function findings(job, signal) {
  const content = el("div.stack", el("p.quiet", "Finding the topics…"));
  report(job, [["form", "summary"]], signal)
    .then(async (response) => {
      const summary = await response.json();
      content.replaceChildren(el("div.halves", headlines(summary), topics(summary)), fullPage(job, summary.hints));
    })
    .catch((error) => content.replaceChildren(problem(error)));
  return el("div.stack.findings", el("div.heading", el("h3", "Findings")), content);
}

const headlines = (summary) => el("ul.headlines", summary.headlines.map((sentence) => el("li", sentence)));

function topics({ topics: all, reviews }) {
  const worst = all.filter(({ negative }) => negative).slice(0, MOST_TOPICS);
  const most = Math.max(...worst.map(({ negative }) => negative));
  const rows = worst.map(({ topic, negative, reasons }) => {
    const complaints = reasons.filter(({ label }) => label === "negative").slice(0, MOST_REASONS);
    return el(
      "li",
      el("strong", el("bdi", topic)),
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
  const orders = Object.entries(DATE_ORDERS).map(([value, title]) => new Option(title, value));
  const asOf = el("label", "Count “2 days ago” from", el("input", { type: "date", name: "as_of" }));
  const form = el("form", others.length > 0 && el("div.fields", fields, field("Order of a date", "date_order", orders), asOf));
  const options = () => [["form", "findings"], ...[...new FormData(form)].filter(([, value]) => value)];
  const trouble = el("div", { role: "alert" });
  const save = saver(job, "Download the findings", "findings.html", options, trouble);
  form.append(el("div", el("div.actions", save, el("span.quiet", "One page with every topic and its quotes, to forward.")), trouble));
  return form;
}
