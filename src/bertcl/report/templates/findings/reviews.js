// What page_data.py wrote into the page: the figures, and every review.

import { $, inTurns } from "./dom.js";

export const [NEGATIVE, POSITIVE, REQUEST] = ["negative", "positive", "request"];
export const about = JSON.parse($("#about").textContent);
export const reviews = [];
/** The same reviews, as many at a time as can be searched in a moment. */
export const batches = [];

const TITLES = new Map([
  [NEGATIVE, "Complaints"],
  [POSITIVE, "Praise"],
  [REQUEST, "Requests"],
]);
export const HARM_TITLES = {
  health: "Harm to health",
  safety: "Danger",
  fraud: "Fraud",
  discrimination: "Discrimination",
  privacy: "Breach of privacy",
};

export const titleOf = (label) => TITLES.get(label) ?? label ?? "Opinions";
export const toneOf = (label) => (TITLES.has(label) ? label : "plain");

export function readReviews() {
  return inTurns(document.querySelectorAll("script.reviews"), (script) => {
    batches.push(JSON.parse(script.textContent).map(unpackReview));
    script.remove();
  });
}

function unpackReview([said, day, groups, row, stars, text]) {
  const review = { id: reviews.length, row, day, stars, groups, text, isRead: said !== null };
  review.mentions = said?.map(unpackMention) ?? [];
  reviews.push(review);
  return review;
}

/** `found` is its topic before any edit, and `topic` is its topic now. */
function unpackMention([found, label, harm, reason, clause, words, term]) {
  return { found, moved: null, topic: null, label: about.labels[label], harm, reason, clause, words, term };
}
