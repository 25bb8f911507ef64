import { get, link, patch, post, remove, saved } from "../api.js";
import { h, put, reporting } from "../dom.js";
import {
  ago,
  area,
  badge,
  button,
  count,
  dialog,
  empty,
  field,
  heading,
  icon,
  iconButton,
  meta,
  prose,
  select,
} from "../parts.js";

const PAGE = 50;
const MOST = 1000;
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

export default async function memories(parameters, overview) {
  const { query = "", topic = "", kind = "", tier = "", history: ended = "" } = parameters;
  const results = h("div");
  let latest = 0;
  let limit = Number(parameters.limit) || PAGE;

  async function load() {
    const turn = ++latest;
    const { query, ...filters } = Object.fromEntries(new FormData(form));
    if (form.isConnected)
      history.replaceState(
        null,
        "",
        link("memories", { query, ...filters, limit: limit > PAGE && limit }),
      );
    const searching = query.trim();
    const found = await get(searching ? "search" : "memories", {
      query: searching,
      ...filters,
      limit,
    });
    if (turn !== latest) return;
    const more = found.length === limit && limit < MOST;
    put(
      results,
      found.length
        ? h(
            "ul.panel.rows",
            found.map((note) => row(note, overview)),
          )
        : nothing(overview),
      h(
        "p.more.muted",
        { role: "status" },
        found.length > 0 &&
          `${count(found.length, "memory", "memories")}, ${searching ? "best" : "newest"} first`,
        more && button("Show more", null, showMore),
      ),
    );
  }

  function showMore() {
    limit = Math.min(limit * 2, MOST);
    return load();
  }

  let timer;
  function oninput() {
    limit = PAGE;
    clearTimeout(timer);
    timer = setTimeout(
      reporting(() => form.isConnected && load()),
      150,
    );
  }

  const filter = (name, options, value) =>
    select(name, [["", `Any ${name}`], ...options], value, { "aria-label": name });
  const topics = (await get("topics")).map((page) => page.topic);
  const form = h(
    "form.filters",
    { role: "search", oninput, onsubmit: (event) => event.preventDefault() },
    h(
      "div.search",
      icon("search"),
      h("input", {
        type: "search",
        name: "query",
        value: query,
        placeholder: "Search by words or meaning",
        "aria-label": "Search",
        autocomplete: "off",
      }),
    ),
    filter("topic", [...new Set([...topics, topic])].filter(Boolean), topic),
    filter("kind", overview.kinds, kind),
    filter("tier", overview.tiers, tier),
    h(
      "label.check",
      h("input", { type: "checkbox", name: "history", checked: Boolean(ended) }),
      "With history",
    ),
  );
  await load();
  return [
    heading(
      "Memories",
      "Core memories start every session. The others come up when they are relevant.",
      button("Remember", "plus", () => add(overview), "primary"),
    ),
    form,
    results,
  ];
}

function nothing(overview) {
  return overview.memories
    ? empty("search", "Nothing matches", "Try other words, or clear a filter.")
    : empty(
        "memories",
        "Nothing is remembered yet",
        "Add a memory here, or run ",
        h("code", "memhooks remember"),
        ".",
      );
}

function row(note, overview) {
  const path = `memories/${encodeURIComponent(note.id)}`;
  const move = (tier) => () =>
    saved(patch(path, { tier }, note.version), `Moved to the ${tier} tier.`);
  const above = overview.tiers[overview.tiers.indexOf(note.tier) - 1];
  return h(
    "li",
    h(
      "div.grow",
      h("p.text", prose(note.text)),
      meta(
        note.tier !== "recall" && badge(note.tier, note.tier === "core" ? "accent" : "plain"),
        !note.current && badge(note.replaced_by ? "superseded" : "not current", "warn"),
        h("a", { href: link("memories", { topic: note.topic }) }, note.topic),
        note.kind,
        { user: "every project", team: "team" }[note.scope],
        note.author !== "user" && note.author && `by ${note.author}`,
        note.source,
        ago(note.at),
      ),
      moments(note),
    ),
    h(
      "div.actions",
      above
        ? iconButton(`Promote to ${above}`, "up", move(above))
        : iconButton("Demote to recall", "down", move("recall")),
      iconButton("Edit", "edit", () => edit(note, path, overview)),
      iconButton("Forget", "forget", () => forget(note, path)),
    ),
  );
}

const itemsOf = (note, name) => [note[name] ?? []].flat().filter(Boolean);

function moments(note) {
  const items = Object.entries(MOMENTS)
    .filter(([name]) => itemsOf(note, name).length)
    .map(([name, label]) => [label, itemsOf(note, name).map((item) => [" ", h("code", item)])]);
  return items.length > 0 && meta(...items);
}

function momentFields(note) {
  const control = (name) =>
    name === "expect"
      ? h("input", { name, value: note.expect ?? "" })
      : area(name, itemsOf(note, name).join("\n"), 2);
  return h(
    "details",
    { open: Boolean(moments(note)) },
    h("summary", "When it is told (one a line)"),
    h(
      "div.pair",
      Object.entries(MOMENTS).map(([name, label]) => field(label, control(name))),
    ),
  );
}

/** A form's values as the fields of a memory. */
function parsed(values) {
  const lines = (text) => text.split(/\r?\n/).filter((line) => line.trim());
  const isList = (name) => name in MOMENTS && name !== "expect";
  return Object.entries(values).map(([name, value]) => [name, isList(name) ? lines(value) : value]);
}

function fields(note, overview, ...others) {
  const { text, kind, tier } = note;
  return [
    field("Text", area("text", text, 4, true)),
    h(
      "div.pair",
      field("Kind", select("kind", overview.kinds, kind)),
      field("Tier", select("tier", overview.tiers, tier)),
      others,
    ),
    momentFields(note),
  ];
}

function add(overview) {
  const topic = field("Topic", h("input", { name: "topic", placeholder: "general" }));
  const scope = field("Applies to", select("scope", SCOPES, "project"));
  dialog({
    title: "Remember",
    content: fields({ text: "", kind: "fact", tier: "recall" }, overview, topic, scope),
    action: "Save",
    submit: (values) =>
      saved(
        post("memories", { ...Object.fromEntries(parsed(values)), source: "page" }),
        "Remembered.",
      ),
  });
}

function edit(note, path, overview) {
  let { version } = note;
  async function submit(values) {
    const isNew = ([name, value]) => [value].flat().join("\n") !== itemsOf(note, name).join("\n");
    try {
      await saved(patch(path, Object.fromEntries(parsed(values).filter(isNew)), version), "Saved.");
    } catch (error) {
      // The refusal shows what is there now, so saving again is a choice.
      version = error.present?.version ?? version;
      throw error;
    }
  }
  dialog({ title: "Edit memory", content: fields(note, overview), action: "Save", submit });
}

function forget(note, path) {
  dialog({
    title: "Forget this memory?",
    content: [
      h("blockquote.text", prose(note.text)),
      h("p.muted", "It leaves its page, the journals and the index, and is not learned again."),
      h(
        "p.muted",
        "Local history keeps it until you run ",
        h("code", `memhooks forget ${note.id} --purge`),
        ". Another memory with the same text stays.",
      ),
    ],
    action: "Forget",
    tone: "danger",
    submit: () => saved(remove(path, {}, note.version), "Forgotten."),
  });
}
