// The page's address holds the launch's token, so relative requests carry it.

import { toast } from "./dom.js";

const refresh = () => window.dispatchEvent(new Event("refresh"));

/** `version` is the one on screen: a change to anything newer is refused. */
async function call(method, path, body, version) {
  const headers = {
    ...(body && { "Content-Type": "application/json" }),
    ...(version && { "If-Match": `"${version}"` }),
  };
  const options = { method, headers, body: body && JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, options).catch(() => {
    throw new Error("memhooks has stopped. Run “memhooks ui” again.");
  });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (version && [404, 409].includes(response.status)) refresh();
  if (!response.ok) throw Object.assign(new Error(answer.detail), { present: answer.present });
  return answer;
}

function withQuery(path, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return query.size ? `${path}?${query}` : path;
}

export const get = (path, parameters) => call("GET", withQuery(path, parameters));
export const post = (path, body, version) => call("POST", path, body, version);
export const patch = (path, body, version) => call("PATCH", path, body, version);
export const remove = (path, parameters, version) =>
  call("DELETE", withQuery(path, parameters), undefined, version);

/** The address of a view. */
export const link = (view, parameters) => `#${withQuery(view, parameters)}`;

/** Wait for a write, say that it is done, and draw the view again from what is stored. */
export async function saved(request, message) {
  await request;
  toast(message);
  refresh();
}
