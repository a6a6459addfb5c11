// How the file was read, and the choices that change it. They belong to one file.

import { $, el } from "./view.js";

const SETTINGS = ["kind", "aspect", "every_row", "sheet", "encoding", "delimiter", "format", "header"];
const MOST_COLUMNS = 200;

let found = []; // The review's columns as the server found them. Only another choice is sent to it.

const ticked = (form) => [...form.querySelectorAll("[name=text]:checked")].map(({ value }) => value);

export function forgetReading(form) {
  for (const name of SETTINGS) form.elements[name].value = "";
  found = [];
  $("#text-columns").replaceChildren();
  $("#reading").hidden = true;
  $("#reading details").open = false;
}

function otherColumns(form) {
  const columns = ticked(form);
  return columns.length === found.length && columns.every((name) => found.includes(name)) ? [] : columns;
}

export function readingOf(form, file) {
  const settings = SETTINGS.map((name) => [name, form.elements[name].value]).filter(([, value]) => value);
  const columns = otherColumns(form).map((name) => ["text", name]);
  return new URLSearchParams([["name", Array.from(file.name).slice(-200).join("")], ...settings, ...columns]);
}

/** For a file that could not be read there are only the `names` of its columns, if even those. */
export function showReading(form, { kind, names = [], text_columns: texts, aspect_column: aspect }) {
  const select = form.elements.aspect;
  const chosen = texts ?? ticked(form);
  if (texts && !otherColumns(form).length) found = texts;
  const offered = names.filter((name, index) => index < MOST_COLUMNS || chosen.includes(name));
  const box = (name) => el("input", { type: "checkbox", name: "text", value: name, checked: chosen.includes(name) });
  $("#text-columns").replaceChildren(...offered.map((name) => el("label", box(name), el("bdi", name))));
  const options = offered.map((name) => new Option(name, name, false, name === select.value));
  select.replaceChildren(new Option(aspect && !select.value ? `As found: ${aspect}` : "None chosen", ""), ...options);
  for (const field of document.querySelectorAll(".for-tables")) field.hidden = !names.length;

  const quoted = (columns) => new Intl.ListFormat("en").format(columns.map((name) => `“${name}”`));
  const what = kind === "reviews" ? "whole reviews" : "texts with their aspects";
  const where = texts?.length ? `, from ${quoted(texts)}${aspect ? `, with the aspect in ${quoted([aspect])}` : ""}` : "";
  $("#read-as").textContent = kind ? `Read as ${what}${where}.` : "How should the file be read?";
  $("#reading").hidden = false;
}
