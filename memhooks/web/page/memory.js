// One memory, wherever it is shown: its row, and the dialogs that change it.

import { change, dialog, iconButton, toast, write } from "./actions.js";
import { get, link } from "./api.js";
import { h } from "./dom.js";
import {
  ago,
  area,
  badge,
  checkbox,
  count,
  date,
  field,
  meta,
  prose,
  quoted,
  select,
} from "./parts.js";

const SCOPES = [
  ["project", "This project"],
  ["user", "Every project"],
];
// When a memory is told. Each is a list with one item a line, but for `expect`.
const MOMENTS = {
  on: "Before a command or tool",
  expect: "Unless the call has",
  on_error: "When a command prints",
  files: "At a file, folder or glob",
  cues: "When a prompt is like",
};

export const pathOf = (id) => `memories/${encodeURIComponent(id)}`;

export function memoryRow(note, overview) {
  const { quote } = note.metadata;
  return h(
    "li",
    { key: note.id },
    h(
      "div.grow",
      h(note.current ? "p.text" : "p.text.muted", prose(note.text)),
      quote && !note.text.includes(quote) && h("blockquote.said", prose(`“${quote}”`)),
      meta(
        note.current && note.tier === "core" && badge("core", "accent"),
        note.editable && note.tier === "archival" && badge("archival"),
        stateBadge(note),
        note.replaced_by &&
          h("a", { href: link("memories", { id: note.replaced_by }) }, "its successor"),
        note.editable
          ? h("a", { href: link("memories", { topic: note.topic }) }, note.topic)
          : note.topic,
        note.editable && note.kind,
        { user: "every project", team: "team" }[note.scope],
        note.editable && note.author !== "user" && note.author && `by ${note.author}`,
        origin(note),
        ago(note.at),
      ),
      moments(note),
    ),
    h("div.actions", actions(note, overview)),
  );
}

/** For a memory or a relation that does not hold now. */
export function stateBadge({ current, replaced_by: successor, since }) {
  if (current) return null;
  if (successor) return badge("superseded", "warn");
  return date(since) > Date.now() ? badge(`from ${since.slice(0, 10)}`) : badge("ended", "warn");
}

function origin({ id, source, metadata, editable }) {
  const parameters = editable ? { memory: id } : { id };
  return metadata.session || isSession(source) ? sessionLink(source, parameters) : source;
}

export const isSession = (source) => /\bsession [\w-]+$/.test(source);

export const sessionLink = (source, parameters) =>
  h(
    "a",
    { href: link("sessions", parameters), title: "Read that session" },
    source || "its session",
  );

function actions(note, overview) {
  const above = overview.tiers[overview.tiers.indexOf(note.tier) - 1];
  const inForce = note.editable && note.current;
  return [
    inForce &&
      (above
        ? iconButton(`Promote to ${above}`, "up", () => move(note, above))
        : iconButton("Demote to recall", "down", () => move(note, "recall"))),
    note.editable && iconButton("Edit", "edit", () => edit(note, overview)),
    inForce && iconButton("No longer true", "expire", () => expire(note)),
    iconButton("Forget", "forget", () => forget(note)),
  ];
}

export const move = ({ id, text, version }, tier) =>
  change(`Moved ${quoted(text)} to the ${tier} tier.`, {
    method: "PATCH",
    path: pathOf(id),
    body: { tier },
    version,
  });

const expire = ({ id, text, version }) =>
  change(`Ended ${quoted(text)}. It stays in the history.`, {
    path: `${pathOf(id)}/expire`,
    version,
  });

const itemsOf = (note, name) => [note[name] ?? []].flat().filter(Boolean);

function moments(note) {
  const items = Object.entries(MOMENTS)
    .filter(([name]) => itemsOf(note, name).length)
    .map(([name, label]) => [label, itemsOf(note, name).map((item) => [" ", h("code", item)])]);
  return items.length > 0 && meta(...items);
}

function fields(note, overview, ...others) {
  const control = (name) =>
    name === "expect"
      ? h("input", { name, value: note.expect })
      : area(name, itemsOf(note, name).join("\n"), 2);
  return [
    field("Text", area("text", note.text, 4, true)),
    h(
      "div.pair",
      field("Kind", select("kind", overview.kinds, note.kind)),
      field("Tier", select("tier", overview.tiers, note.tier)),
      others,
    ),
    h(
      "details",
      { open: Boolean(moments(note)) },
      h("summary", "When it is told (one a line)"),
      h(
        "div.pair",
        Object.entries(MOMENTS).map(([name, label]) => field(label, control(name))),
      ),
    ),
  ];
}

/** A form's values as the fields of a memory. */
function parsed(values) {
  const lines = (text) => text.split(/\r?\n/).filter((line) => line.trim());
  const isList = (name) => name in MOMENTS && name !== "expect";
  return Object.entries(values).map(([name, value]) => [name, isList(name) ? lines(value) : value]);
}

export function add(overview) {
  const topic = field("Topic", h("input", { name: "topic", placeholder: "general" }));
  const scope = field("Applies to", select("scope", SCOPES, "project"));
  dialog({
    title: "Remember",
    content: fields({ text: "", kind: "fact", tier: "recall" }, overview, topic, scope),
    action: "Save",
    submit: (values) =>
      change((note) => `Remembered ${quoted(note.text)} in ${note.topic}.`, {
        path: "memories",
        body: { ...Object.fromEntries(parsed(values)), source: "page" },
      }),
  });
}

export function edit(note, overview) {
  const isNew = ([name, value]) => [value].flat().join("\n") !== itemsOf(note, name).join("\n");
  function submit(values, version = note.version) {
    const changed = parsed(values).filter(isNew);
    if (!changed.length) return;
    return change(({ text }) => `Saved ${quoted(text)}.`, {
      method: "PATCH",
      path: pathOf(note.id),
      body: Object.fromEntries(changed),
      version,
    });
  }
  dialog({
    title: "Edit memory",
    content: fields(note, overview),
    action: "Save",
    submit,
    present: (now) => [prose(now.text), meta(now.kind, now.tier), moments(now)],
  });
}

/** `note` may also be a past session, one of its turns, or a commit. */
export async function forget(note, title = "Forget this?") {
  const twins = await get(`${pathOf(note.id)}/twins`);
  const where = twins.map(({ topic, tier }) => `${topic} (${tier})`).join(", ");
  async function submit(values) {
    const body = { twins: "twins" in values, purge: "purge" in values };
    const { answer, undo } = await write("POST", `${pathOf(note.id)}/forget`, body, note.version);
    const others = answer.forgotten.length - 1;
    const too = others ? `, and ${count(others, "memory", "memories")} with it` : "";
    const lines = [
      answer.twins.length > 0 &&
        `The same text stays in ${count(answer.twins.length, "other memory", "other memories")}.`,
      answer.learned.length > 0 &&
        `What was learned from it stays: ${count(answer.learned.length, "memory", "memories")}.`,
      ...answer.remaining,
    ];
    toast(
      body.purge
        ? `Forgot it${too}, and cleared local history.`
        : `Forgot ${quoted(note.text)}${too}.`,
      {
        more: lines.filter(Boolean).map((line) => h("p", prose(line))),
        undo: note.editable && !body.purge && undo,
      },
    );
  }
  dialog({
    title,
    content: [
      h("blockquote.text", prose(note.text)),
      h(
        "p.muted",
        note.editable
          ? "It is not learned again, and what repeats it in past sessions is erased for good. Local history keeps the memory itself unless you purge it."
          : "It is no longer found or told, and no import brings it back. This cannot be undone.",
      ),
      twins.length > 0 && checkbox("twins", `Also forget the same text in ${where}`),
      checkbox("purge", "Purge it from local history too, which cannot be undone"),
    ],
    action: "Forget",
    tone: "danger",
    submit,
  });
}
