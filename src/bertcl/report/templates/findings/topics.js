// The topics as the reader's edits have left them, and the reviews that each one holds.

import { NEGATIVE, POSITIVE, about, reviews } from "./reviews.js";

/** In place of a label: an opinion of any kind. */
export const ANY = undefined;
/** The place in `about.reasons` of "other reasons", which a moved quote is given. */
const REST = 0;

class Topic {
  constructor(id, found) {
    Object.assign(this, { id, found, name: found.topic, into: null, isMerged: false, isChanged: false });
    this.byLabel = new Map();
    this.reasons = new Map();
  }

  /** The topic that holds its reviews now. */
  get now() {
    return this.into?.now ?? this;
  }

  get isRanked() {
    return !this.into && !this.found.is_unranked;
  }

  /** The tests of chance were made of the complaints that it had then. */
  get isTested() {
    return !this.into && !this.isChanged;
  }

  get mainLabel() {
    const labels = about.is_polar ? [NEGATIVE, ...about.labels.toSorted((a, b) => this.count(b) - this.count(a))] : [];
    return labels.find((label) => this.count(label)) ?? ANY;
  }

  reviews(label) {
    return this.byLabel.get(label) ?? [];
  }

  count(label) {
    return this.reviews(label).length;
  }

  /** Causes come first, then the rest, then bare verdicts: the order in which their kinds are spelt. */
  reasonsFor(label) {
    return [...(this.reasons.get(label) ?? [])]
      .map(([id, count]) => ({ ...about.reasons[id], id, count }))
      .sort((a, b) => a.kind.localeCompare(b.kind) || b.count - a.count);
  }

  /** Whether the review is new to it under that label. */
  add(review, label) {
    const its = this.byLabel.get(label) ?? this.byLabel.set(label, []).get(label);
    return its.at(-1) !== review && its.push(review) > 0;
  }

  addReason(label, reason) {
    const its = this.reasons.get(label) ?? this.reasons.set(label, new Map()).get(label);
    its.set(reason, (its.get(reason) ?? 0) + 1);
  }
}

export let topics, everything, other, harmed;

export const reasonOf = (mention) => (mention.moved === null ? mention.reason : REST);

/** Those of a test's results that still stand, and a sentence if edits have made any void. */
export function stillTested(results) {
  const standing = results.filter(({ topic }) => (topics[topic] ?? everything).isTested);
  return [standing, standing.length < results.length && "Topics whose complaints you changed are left out. "];
}

export const ranking = (label) =>
  topics.filter((each) => each.isRanked && each.count(label)).sort((a, b) => b.count(label) - a.count(label));

const APPLY = {
  rename({ topic, name }) {
    topics[topic].name = name;
  },
  merge({ topic, into }) {
    topics[topic].into = topics[into];
    Object.assign(topics[into], { isMerged: true, isChanged: true });
  },
  drop({ topic }) {
    topics[topic].into = other;
  },
  /** With a name, the quotes go to a new topic. */
  move({ topic, label, ids, into, name }) {
    const found = { topic: name, is_request: topics[topic].found.is_request, given: true, sheet: [] };
    if (name) into = topics.push(new Topic(topics.length, found)) - 1;
    for (const mention of ids.flatMap((id) => reviews[id].mentions)) {
      if (mention.label === label && topics[mention.moved ?? mention.found].now.id === topic) mention.moved = into;
    }
    if (label === NEGATIVE) topics[topic].isChanged = topics[into].isChanged = true;
  },
};

/** Start from the topics that were found, make the edits in order, and count. */
export function arrange(edits) {
  topics = about.topics.map((found, id) => new Topic(id, found));
  [other, everything, harmed] = [topics.at(-1), new Topic(undefined, { topic: "Any complaint" }), new Map()];
  for (const { mentions } of reviews) for (const mention of mentions) mention.moved = null;
  for (const edit of edits) APPLY[edit.kind](edit);
  for (const review of reviews) for (const mention of review.mentions) tally(review, mention);
}

function tally(review, mention) {
  const { label, harm } = mention;
  const topic = (mention.topic = topics[mention.moved ?? mention.found].now);
  if (topic.add(review, label) && about.quotes) topic.addReason(label, reasonOf(mention));
  topic.add(review, ANY);
  everything.add(review, label);
  if (harm) (harmed.get(harm) ?? harmed.set(harm, []).get(harm)).push({ review, mention });
}

/** The topics that there are now, under the headings of a menu. Each is under one. */
export function sections() {
  const listed = topics.filter((each) => each.isRanked && (each.count(ANY) || each.found.given));
  const heading = ({ found, mainLabel }) =>
    found.is_request ? "Requests" : mainLabel === NEGATIVE ? "Problems" : mainLabel === POSITIVE ? "Praise" : "Topics";
  const byHeading = Map.groupBy(
    listed.sort((a, b) => b.count(b.mainLabel) - a.count(a.mainLabel)),
    heading,
  );
  const unranked = topics.filter((each) => each.found.is_unranked && each.count(ANY));
  const all = ["Problems", "Requests", "Praise", "Topics"].map((title) => [title, byHeading.get(title) ?? []]);
  return new Map([...all, ["Not ranked", unranked]]);
}
