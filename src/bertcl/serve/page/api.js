// Calls to the server.

import { askForToken, token } from "./unlock.js";

const TRIES = 30;
const MOST_CATEGORIES = 64;
const LONGEST_NAME = 200;

export class Refusal extends Error {
  constructor(status, message, columns) {
    super(message);
    Object.assign(this, { status, columns });
  }
}

/** A GET, or with a body a POST. It waits while the server is busy or loading, or wants its token. */
export async function call(path, body, signal) {
  const headers = {};
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body, (_, value) => value?.toWellFormed?.() ?? value); // A paste may hold half an emoji.
  }
  for (let tries = 1; ; tries++) {
    const sent = token();
    if (sent) headers.Authorization = `Bearer ${sent}`;
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch((error) => {
      throw signal?.aborted ? error : new Refusal(0, "The server cannot be reached. Check that it is still running.");
    });
    if (response.ok) return response;
    if (response.status === 401) {
      await askForToken(sent);
      continue;
    }
    const wait = response.headers.get("Retry-After");
    if (!wait || tries >= TRIES) {
      const problem = await response.json().catch(() => ({}));
      throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status}.`, problem.columns);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait));
  }
}

export async function json(path, body, signal) {
  return (await call(path, body, signal)).json();
}

/** A prediction for each item, or for whole reviews an analysis. */
export async function answer(items, wholeReviews, { aspects, ...settings }, signal) {
  if (wholeReviews) {
    const { analyses, vectors } = await json("v1/analyze", { items, aspects, vectors: true, ...settings }, signal);
    return analyses.map((each, index) => ({ ...each, vectors: vectors[index] }));
  }
  return (await json("v1/predict", { items, ...settings }, signal)).predictions;
}

/** What both forms ask for. It is checked here, since the server's refusals are worded for programmers. */
export function settingsOf(form) {
  const { domain, aspects, floor } = form.elements;
  const names = [...new Set(aspects.value.split(/[,，]/).map((name) => name.trim()).filter(Boolean))];
  if (!floor.validity.valid) throw new Error("“Unsure below” takes a percentage from 0 to 100.");
  if (names.length > MOST_CATEGORIES || names.some((name) => name.length > LONGEST_NAME)) {
    throw new Error(`“Categories” takes up to ${MOST_CATEGORIES} short names, with commas between them.`);
  }
  return { domain: domain.value || null, aspects: names, min_confidence: floor.value / 100 };
}
