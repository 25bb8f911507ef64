// The page's address holds the launch's token, so relative requests carry it.

import { toast } from "./dom.js";

async function call(method, path, body) {
  const options = body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const response = await fetch(`v1/${path}`, { method, ...options }).catch(() => {
    throw new Error("memhooks has stopped. Run “memhooks ui” again.");
  });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

export const get = (path, parameters) => call("GET", withQuery(path, parameters));
export const post = (path, body) => call("POST", path, body);
export const patch = (path, body) => call("PATCH", path, body);
export const remove = (path, parameters) => call("DELETE", withQuery(path, parameters));

/** The address of a view. */
export const link = (view, parameters) => `#${withQuery(view, parameters)}`;

/** Wait for a write, say that it is done, and draw the view again from what is stored. */
export async function saved(request, message) {
  await request;
  toast(message);
  window.dispatchEvent(new Event("refresh"));
}
