import { get, link, post, remove, saved } from "../api.js";
import { h } from "../dom.js";
import {
  ago,
  badge,
  button,
  choice,
  count,
  date,
  empty,
  heading,
  meta,
  prose,
  section,
} from "../parts.js";

export default async function procedures({ name, scope }) {
  const all = await get("procedures");
  const top = heading(
    "Procedures",
    "What is checked before a command runs. A failure makes a new version, and old ones stay.",
  );
  if (!all.length) {
    return [
      top,
      empty(
        "procedures",
        "No procedures yet",
        "They are learned from workflows that recur, or added with ",
        h("code", "memhooks procedure add"),
        ".",
      ),
    ];
  }
  const shown = all.find((one) => one.name === name && one.scope === scope) ?? all[0];
  const item = (one) =>
    choice(
      link("procedures", { name: one.name, scope: one.scope }),
      one === shown,
      h("p", one.name),
      meta(`version ${one.version}`, one.triggers.length ? tally(one) : "removed"),
    );
  return [
    top,
    h(
      "div.split",
      h("div.stack", sheet(shown), versions(shown)),
      section("All procedures", all.map(item)),
    ),
  ];
}

const tally = ({ passed, failed }) =>
  [passed && `${passed} passed`, failed && `${failed} failed`].filter(Boolean).join(", ");

function sheet(shown) {
  const { name, scope, triggers, preconditions, steps } = shown;
  const drop = () =>
    saved(remove("procedures", { name, scope }, shown.version), `Removed ${name}. You can restore it.`);
  const rule = ({ text, tentative }) =>
    h("li", h("span", prose(text), " ", tentative && badge("learned once", "warn")));
  const step = (one, index) =>
    h(
      "li",
      h("span.number", `${index + 1}`),
      h("span.grow", prose(one.text)),
      h("span.tally", tally(one)),
    );
  return h(
    "article.panel.sheet",
    h(
      "header",
      h(
        "div.actions",
        badge(`version ${shown.version}`, "accent"),
        badge(scope),
        !triggers.length && badge("removed", "warn"),
      ),
      h("h2", name),
      triggers.length > 0 &&
        h(
          "p.paths",
          h("span.muted", "Guards"),
          triggers.map((command) => h("code", command)),
        ),
    ),
    triggers.length > 0 &&
      h(
        "div.pair",
        section(
          "Before it runs",
          preconditions.length
            ? h("ul.steps", preconditions.map(rule))
            : h("p.muted", "No preconditions."),
        ),
        section("Steps", steps.length ? h("ol.steps", steps.map(step)) : h("p.muted", "No steps.")),
      ),
    record(shown),
    triggers.length > 0 &&
      h(
        "footer.actions",
        button("Remove", "forget", drop),
        h("span.muted", "A removed procedure can be restored."),
      ),
  );
}

function record(shown) {
  const { runs, last_run: last } = shown;
  const mark = ({ at, outcome, reason }) =>
    h(`i.${outcome}`, { title: `${date(at).toLocaleString()}: ${outcome} ${reason}` });
  const label = `The last ${count(runs.length, "run")}, oldest first: ${runs.map(({ outcome }) => outcome).join(", ")}`;
  return section(
    "Record",
    runs.length > 0 && h("div.runs", { role: "img", "aria-label": label }, runs.map(mark)),
    meta(
      tally(shown) || "It has not run yet.",
      last && [`last ${last.outcome} `, ago(last.at)],
      last?.reason,
    ),
  );
}

const rules = (version) =>
  version
    ? [
        ...version.triggers.map((command) => `guard \`${command}\``),
        ...version.preconditions,
        ...version.steps.map((text) => `step: ${text}`),
      ]
    : [];

function versions({ name, scope, triggers, version: current, versions: all }) {
  function row(version, index) {
    const [before, after] = [rules(all[index - 1]), rules(version)];
    const only = (lines, others, tag) =>
      lines.filter((line) => !others.includes(line)).map((line) => h("li", h(tag, prose(line))));
    const restore = () =>
      saved(
        post("procedures/restore", { name, scope, version: version.version }, current),
        `Restored version ${version.version}.`,
      );
    return h(
      "li",
      h("span.number", `${version.version}`),
      h(
        "div.grow",
        version.why && h("p", prose(version.why)),
        h("ul.changes", only(after, before, "ins"), only(before, after, "del")),
        meta(version.author && `by ${version.author}`, ago(version.at)),
      ),
      version.version === current && triggers.length > 0
        ? badge("in force", "good")
        : version.triggers.length > 0 && button("Restore", null, restore),
    );
  }
  return section("Versions", h("ol.panel.rows", all.map(row).reverse()));
}
