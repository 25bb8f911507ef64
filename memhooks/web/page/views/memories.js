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
  const move = (tier) => () => saved(patch(path, { tier }), `Moved to the ${tier} tier.`);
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
        note.files?.length > 0 && h("code", note.files.join(", ")),
        ago(note.at),
      ),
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

function fields({ text, kind, tier }, overview, ...others) {
  return [
    field("Text", area("text", text, 4, true)),
    h(
      "div.pair",
      field("Kind", select("kind", overview.kinds, kind)),
      field("Tier", select("tier", overview.tiers, tier)),
      others,
    ),
  ];
}

function add(overview) {
  const topic = field("Topic", h("input", { name: "topic", placeholder: "general" }));
  const scope = field("Applies to", select("scope", SCOPES, "project"));
  dialog({
    title: "Remember",
    content: fields({ text: "", kind: "fact", tier: "recall" }, overview, topic, scope),
    action: "Save",
    submit: (values) => saved(post("memories", { ...values, source: "page" }), "Remembered."),
  });
}

function edit(note, path, overview) {
  function submit(values) {
    // Only what changed is sent: the rest may have been changed elsewhere meanwhile.
    const changed = Object.entries(values).filter(([name, value]) => value !== note[name]);
    return saved(patch(path, Object.fromEntries(changed)), "Saved.");
  }
  dialog({ title: "Edit memory", content: fields(note, overview), action: "Save", submit });
}

function forget(note, path) {
  dialog({
    title: "Forget this memory?",
    content: [
      h("blockquote.text", prose(note.text)),
      h("p.muted", "It leaves the pages, the journals and the index, and is not learned again."),
    ],
    action: "Forget",
    tone: "danger",
    submit: () => saved(remove(path), "Forgotten."),
  });
}
