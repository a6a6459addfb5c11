// Where an edit is asked for: renaming, merging or dropping a topic, and moving a quote.

import { $, button, el, field, fill, named, note, option } from "./dom.js";
import { makeEdit } from "./edits.js";
import { REQUEST } from "./reviews.js";
import { other, sections, topics } from "./topics.js";

const LONGEST_NAME = 120;

const quoted = (name) => `“\u2068${name}\u2069”`; // The two marks do in plain text what <bdi> does.

/** A menu's groups of topics. */
export function topicOptions(isListed = () => true) {
  return [...sections()].map(([label, its]) => {
    const options = its.filter(isListed).map((each) => option(each.name, each.id));
    return options.length > 0 && el("optgroup", { label }, options);
  });
}

export function editTopic(topic, onDrop) {
  const name = nameInput(topic.name);
  const into = peersMenu(topic, topic.found.is_request);
  const merge = (target) => {
    const told = `Merged ${quoted(topic.name)} into ${quoted(target.name)}.`;
    makeEdit({ kind: "merge", topic: topic.id, into: target.id, told });
  };
  const rename = () => {
    const [wanted, same] = [tidy(name.value), namesake(name.value, topic.found.is_request)];
    if (same && same !== topic) return merge(same);
    const told = `Renamed ${quoted(topic.name)} to ${quoted(wanted)}.`;
    if (wanted !== topic.name) makeEdit({ kind: "rename", topic: topic.id, name: wanted, told });
  };
  const drop = () => {
    makeEdit({ kind: "drop", topic: topic.id, told: `Dropped ${quoted(topic.name)}.` });
    onDrop?.();
  };
  ask(
    ["Edit “", named(topic.name), "”"],
    choice(field("Name", name), "Rename", rename),
    into.length > 1 && choice(field("Merge into", into), "Merge", () => merge(topics[into.value])),
    choice(note("A dropped topic's reviews stay, under “other”."), "Drop", drop),
  );
  name.select();
}

/** `ids` are of the review and of those that repeat it. */
export function moveQuote(topic, label, ids, quote) {
  const name = nameInput("");
  const into = peersMenu(topic, label === REQUEST);
  const move = (target, wanted) => {
    const told = `Moved a quote to ${quoted(target?.name ?? wanted)}.`;
    if (target !== topic) makeEdit({ kind: "move", topic: topic.id, label, ids, into: target?.id, name: wanted, told });
  };
  const moveToNamed = () => {
    const same = namesake(name.value, label === REQUEST);
    move(same, same ? undefined : tidy(name.value));
  };
  ask(
    ["Move out of “", named(topic.name), "”"],
    el("blockquote", { dir: "auto" }, quote),
    into.length > 1 && choice(field("To the topic", into), "Move", () => move(topics[into.value])),
    choice(field("To a new topic", name), "Create", moveToNamed),
    topic !== other && choice(note("Or it belongs to no topic."), "Take out", () => move(other)),
  );
}

/** Requests have topics of their own. */
const isPeer = (topic, isRequest) => topic.isRanked && Boolean(topic.found.is_request) === Boolean(isRequest);
const tidy = (name) => name.trim().replace(/\s+/g, " ");

/** A sheet cannot tell two topics of one name apart, whatever their capitals. */
function namesake(name, isRequest) {
  const isSame = (each) => each.name.toLowerCase() === tidy(name).toLowerCase();
  return topics.find((each) => (isPeer(each, isRequest) || each.found.is_unranked) && isSame(each));
}

function peersMenu(topic, isRequest) {
  const options = topicOptions((each) => each !== topic && isPeer(each, isRequest));
  return el("select", { required: true }, option("Choose a topic", ""), options);
}

function nameInput(value) {
  return el("input", { value, required: true, pattern: ".*\\S.*", maxLength: LONGEST_NAME, dir: "auto" });
}

function choice(control, title, act) {
  const onsubmit = (event) => {
    event.preventDefault();
    $("dialog").close();
    act();
  };
  return el("form", { onsubmit }, control, el("button", title));
}

function ask(title, ...choices) {
  const dialog = $("dialog");
  const cancel = button("button.link", "Cancel", () => dialog.close());
  fill(dialog, el("h2", { id: "asked" }, title), choices, cancel).showModal();
}
