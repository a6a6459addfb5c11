// Calls to the server. The token lasts as long as the tab.

const TRIES = 30;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function setToken(token) {
  sessionStorage.setItem("token", token.replace(/[^!-~]/g, "")); // fetch throws on what a header cannot hold
}

/** A GET, or with a body a POST. It waits while the server is busy or loading. */
export async function call(path, body, signal) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  for (let tries = 1; ; tries++) {
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch((error) => {
      throw signal?.aborted ? error : new Refusal(0, "The server cannot be reached. Check that it is still running.");
    });
    if (response.ok) return response;
    const wait = response.headers.get("Retry-After");
    if (!wait || tries === TRIES) {
      const problem = await response.json().catch(() => ({}));
      throw new Refusal(response.status, problem.detail ?? `The server answered ${response.status}.`);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * wait));
  }
}

export async function json(path, body, signal) {
  return (await call(path, body, signal)).json();
}

/** A prediction for each item, or for whole reviews an analysis. */
export async function answer(items, wholeReviews, { aspects, ...settings }, signal) {
  if (wholeReviews) return (await json("v1/analyze", { items, aspects, ...settings }, signal)).analyses;
  return (await json("v1/predict", { items, ...settings }, signal)).predictions;
}

/** What both forms ask for. */
export function settingsOf(form) {
  const { domain, aspects, floor } = form.elements;
  return {
    domain: domain.value || null,
    aspects: aspects.value.split(/[,，]/).map((name) => name.trim()).filter(Boolean),
    min_confidence: floor.value / 100,
  };
}
