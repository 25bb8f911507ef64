// The pieces that views share.

import { h, put, svg } from "./dom.js";

const ICONS = {
  card: "M4 5h16v14H4zM8 10h8M8 14h5",
  memories: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  review: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  procedures: "M4 6l1.5 1.5L8 5M4 12l1.5 1.5L8 11M4 18l1.5 1.5L8 17M12 6h8M12 12h8M12 18h8",
  graph:
    "M4 6a2 2 0 104 0 2 2 0 10-4 0M16 8a2 2 0 104 0 2 2 0 10-4 0M9 18a2 2 0 104 0 2 2 0 10-4 0M8 6.3l8 1.4M6.8 8l3.4 8M16.9 9.7l-4.8 6.6",
  why: "M4 20h16M7 16v-5M12 16V5M17 16V9",
  branch: "M7 4v12M5 18a2 2 0 104 0 2 2 0 10-4 0M15 7a2 2 0 104 0 2 2 0 10-4 0M17 9c0 5-10 2-10 7",
  search: "M4 11a7 7 0 1014 0 7 7 0 10-14 0M16 16l4.5 4.5",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  open: "M5 12a7 7 0 1014 0 7 7 0 10-14 0",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  plus: "M12 5v14M5 12h14",
  up: "M12 19V5M6 11l6-6 6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  forget: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  theme: "M4 12a8 8 0 1016 0 8 8 0 10-16 0M12 4v16M12 9l4-3M12 14l7-5M12 19l8-6",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

// The second half of a double click would land on the row that has moved up.
const single = (action) => (event) => event.detail < 2 && action();

export const button = (label, iconName, action, tone = "plain") =>
  h(
    `button.${tone}`,
    { type: "button", onclick: single(action) },
    iconName && icon(iconName),
    label,
  );

export const iconButton = (label, iconName, action) =>
  h(
    "button.quiet",
    { type: "button", title: label, "aria-label": label, onclick: single(action) },
    icon(iconName),
  );

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const outcome = (name) => badge(name, { passed: "good", failed: "bad" }[name]);

export const heading = (title, lead, ...actions) =>
  h("header.top", h("div", h("h1", title), h("p.muted", lead)), h("div.actions", actions));

export const section = (title, ...content) => h("section", h("h3", title), content);

export const empty = (iconName, title, ...advice) =>
  h("div.empty", icon(iconName), h("h2", title), h("p.muted", advice));

export const meta = (...items) =>
  h(
    "p.meta",
    items.filter(Boolean).map((item) => h("span", item)),
  );

export const choice = (href, current, ...content) =>
  h("a.choice", { href, "aria-current": current && "true" }, content);

export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

/** Stored text, with `code spans` and [[links]] set apart. It stays text. */
export function prose(text) {
  return text.split(/(`[^`\n]+`|\[\[[^[\]\n]+\]\])/).map((part, index) => {
    if (index % 2 === 0) return part;
    return part.startsWith("`") ? h("code", part.slice(1, -1)) : h("b", part.slice(2, -2));
  });
}

const UNITS = { year: 31536000, month: 2592000, day: 86400, hour: 3600, minute: 60 };

/** A moment is an ISO string or seconds since 1970. */
export const date = (moment) => new Date(typeof moment === "number" ? moment * 1000 : moment);

export function ago(moment) {
  const seconds = (date(moment) - Date.now()) / 1000;
  if (!moment || Number.isNaN(seconds)) return moment;
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const words = unit
    ? new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit)
    : "just now";
  return h("time", { title: date(moment).toLocaleString() }, words);
}

export const field = (label, control) => h("label.field", h("span", label), control);

export const area = (name, value, rows, required = false) =>
  h("textarea", { name, value, rows, required });

export function select(name, options, value, properties = {}) {
  const element = h(
    "select",
    { name, ...properties },
    options.map((option) => {
      const [key, label] = Array.isArray(option) ? option : [option, option];
      return h("option", { value: key }, label);
    }),
  );
  element.value = value;
  return element;
}

/** A modal form. It stays open, with what was typed, if `submit` fails. */
export function dialog({ title, content, action, tone = "primary", submit }) {
  const problem = h("p.problem", { role: "alert" });
  const confirm = h(`button.${tone}`, action);
  async function onsubmit(event) {
    event.preventDefault();
    if (confirm.disabled) return;
    confirm.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(form)));
      box.close();
    } catch (error) {
      put(problem, error.message);
    }
    confirm.disabled = false;
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
  const buttons = h(
    "div.actions",
    button("Cancel", null, () => box.close()),
    confirm,
  );
  const form = h("form", { onsubmit, onkeydown }, h("h2", title), content, problem, buttons);
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, form);
  document.body.append(box);
  box.showModal();
}
