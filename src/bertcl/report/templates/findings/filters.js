// The filters above a list of reviews.

import { topicOptions } from "./dialogs.js";
import { el, field, named, option } from "./dom.js";
import { starBands, topicOf } from "./query.js";
import { HARM_TITLES, NEGATIVE, about, titleOf } from "./reviews.js";
import { harmed, topics } from "./topics.js";

const OPINION_KEYS = ["label", "harm", "silent", "only"]; // One menu sets them all.

/** `onChange` is given the keys of the query that a control has changed. */
export function filterFields(query, onChange) {
  const control = (element, value, changed) => {
    element.value = value ?? "";
    return Object.assign(element, { onchange: () => onChange(changed(element.value)) });
  };
  const menu = (key, title, options) =>
    field(
      title,
      control(el("select", option("All", ""), options), query[key], (value) => ({ [key]: value })),
    );
  const day = (key, title) =>
    field(
      title,
      control(el("input", { type: "date" }), query[key], (value) => ({ [key]: value })),
    );
  const groups = ({ name, groups: names }, at) => {
    const options = names
      .map((each, group) => [each, group])
      .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
    return menu(
      `group${at}`,
      named(name),
      options.map((pair) => option(...pair)),
    );
  };
  const topic = control(el("select", option("All", ""), topicOptions()), topicOf(query)?.id, (value) => {
    const label = new URLSearchParams(opinion.value).get("label");
    const isEmptied = label && topics[value]?.count(label) === 0; // as a kind of praise is by "Complaints"
    if (isEmptied) opinion.value = "";
    return { topic: value, reason: "", ...(isEmptied && { label: "", only: "" }) };
  });
  const opinion = control(el("select", opinionOptions(query)), opinionOf(query), (value) => ({
    ...Object.fromEntries([...OPINION_KEYS, "reason"].map((key) => [key, ""])),
    ...Object.fromEntries(new URLSearchParams(value)),
  }));
  if (!about.quotes) return field("Topic", topic);
  return [
    field("Topic", topic),
    field("Opinion", opinion),
    about.columns.map(groups),
    about.stars &&
      menu(
        "stars",
        "Stars",
        starBands().map(([key, title]) => option(title, key)),
      ),
    about.trend && [day("from", "From"), day("to", "To")],
  ];
}

const opinionOf = (query) =>
  `${new URLSearchParams(OPINION_KEYS.filter((key) => query[key]).map((key) => [key, query[key]]))}`;

function opinionOptions(query) {
  const kinds = [
    ["All", {}],
    ...about.labels.map((label) => [titleOf(label), { label }]),
    query.only && [query.label === NEGATIVE ? "Complaints and no praise" : "Praise and no complaint", query],
    harmed.size > 1 && ["Any harm", { harm: "any" }],
    ...[...harmed.keys()].map((harm) => [HARM_TITLES[harm] ?? harm, { harm }]),
    ["None found", { silent: 1 }],
  ];
  return kinds.filter(Boolean).map(([title, its]) => option(title, opinionOf(its)));
}
