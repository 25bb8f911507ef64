import { get, link, patch, post, saved } from "../api.js";
import { h, toast } from "../dom.js";
import {
  ago,
  area,
  badge,
  button,
  choice,
  count,
  dialog,
  empty,
  field,
  heading,
  icon,
  meta,
  outcome,
  prose,
  section,
} from "../parts.js";

export default async function card({ branch, task }) {
  const [shown, cards] = await Promise.all([get("card", { branch, entry_id: task }), get("cards")]);
  async function copy() {
    await navigator.clipboard.writeText(shown.context);
    toast("Copied. Paste it into any agent.");
  }
  return [
    heading(
      "Resume",
      "Where work stands. The next session on this branch starts with it.",
      shown.task && button("Copy context", "copy", copy),
    ),
    h(
      "div.split",
      shown.task ? sheet(shown) : noCard(shown),
      h("div.stack", tasks(shown), branches(shown, cards)),
    ),
  ];
}

const noCard = ({ branch }) =>
  empty(
    "card",
    `No card for ${branch} yet`,
    "One is written when an agent changes something. ",
    h("code", "memhooks install"),
    " sets that up.",
  );

function sheet(shown) {
  const change = (fields, message) =>
    saved(patch("card", { branch: shown.branch, entry_id: shown.id, ...fields }), message);
  const isNext = !shown.closed && shown.id === shown.tasks[0].id;
  const confirmed = shown.corrected.includes("task");
  const yours = (title, name) => (shown.corrected.includes(name) ? `${title} · corrected` : title);
  return h(
    "article.panel.sheet",
    h(
      "header",
      h(
        "div.actions",
        badge([icon("branch"), shown.branch], "accent"),
        shown.closed && badge(`closed: ${shown.closed}`),
        confirmed && badge([icon("check"), "confirmed"], "good"),
      ),
      h(shown.task.length > 140 ? "h2.long" : "h2", prose(shown.task)),
      meta(
        shown.agent,
        ago(shown.at),
        shown.commit && `at ${shown.commit.slice(0, 7)}`,
        !shown.fresh && badge("too old to be injected, until you confirm it", "warn"),
        shown.commit_missing && badge("that commit is missing here", "warn"),
      ),
      shown.latest_request &&
        h("blockquote", h("span.muted", "Latest request: "), prose(shown.latest_request)),
      shown.latest_reply &&
        h("blockquote", h("span.muted", "Latest reply: "), prose(shown.latest_reply)),
    ),
    h(
      shown.done.length && shown.remaining.length ? "div.pair" : "div.stack",
      section(yours("Done", "done"), steps(shown.done, "check")),
      section(yours("Remaining", "remaining"), steps(shown.remaining, "open")),
    ),
    facts(shown),
    h(
      "footer.actions",
      !isNext &&
        button(
          "Resume this task",
          "up",
          () => change({}, "The next session resumes this task."),
          "primary",
        ),
      isNext &&
        !(confirmed && shown.fresh) &&
        button("Confirm", "check", () => change({ task: shown.task }, "Confirmed."), "primary"),
      button("Correct", "edit", () => correct(shown, change)),
      !shown.closed &&
        button("Close task", "check", () => saved(post("done", { id: shown.id }), "Closed.")),
      h("span.muted", "What you correct survives later sessions."),
    ),
  );
}

const steps = (items, mark) =>
  items.length
    ? h(
        `ul.steps.${mark}`,
        items.map((text) => h("li", icon(mark), h("span", prose(text)))),
      )
    : h("p.muted", "Nothing recorded.");

const paths = (names) =>
  names.length > 0 &&
  h(
    "div.paths",
    names.map((name) => h("code", name)),
  );

function facts(shown) {
  const { files, last_test: test, last_command: command, changed_since: since } = shown;
  const outdated = shown.changed_after_test;
  const rows = Object.entries({
    Files: paths(files),
    "Last test":
      test &&
      h(
        "div.paths",
        h("code", test.command),
        outcome(test.outcome),
        outdated
          ? badge("code has changed since", "warn")
          : test.commit && h("span.muted", `on ${test.commit.slice(0, 7)}`),
      ),
    "Last command": command && command !== test?.command && h("code", command),
    "Commits since":
      since.commits.length > 0 &&
      h(
        "ul",
        since.commits.map((line) => h("li", line)),
      ),
    "Changed since": since.files.length > 0 && [
      paths(since.files.slice(0, 20)),
      since.files.length > 20 && `${count(since.files.length, "file")} in all`,
    ],
  }).filter(([, value]) => value);
  return (
    rows.length > 0 &&
    h(
      "dl",
      rows.map(([label, value]) => [h("dt", label), h("dd", value)]),
    )
  );
}

function correct(shown, change) {
  const before = {
    task: shown.task,
    done: shown.done.join("\n"),
    remaining: shown.remaining.join("\n"),
  };
  function submit(values) {
    // A field that is sent counts as the user's own, so the others are left out.
    const changed = Object.entries(values).filter(([name, text]) => text !== before[name]);
    const fields = changed.map(([name, text]) => [name, name === "task" ? text : text.split("\n")]);
    return change(Object.fromEntries(fields), "Corrected.");
  }
  dialog({
    title: "Correct the card",
    content: [
      field("Task", area("task", before.task, 2, true)),
      field("Done, a step a line", area("done", before.done, 5)),
      field("Remaining, a step a line", area("remaining", before.remaining, 5)),
    ],
    action: "Save",
    submit,
  });
}

function tasks({ tasks, branch, id }) {
  const item = (entry, index) =>
    choice(
      link("card", { branch, task: entry.id }),
      entry.id === id,
      h("p", entry.task),
      meta(index === 0 && "resumes next", ago(entry.at)),
    );
  return tasks.length > 1 && section("Tasks on this branch", tasks.map(item));
}

function branches(shown, cards) {
  const others = cards.filter(({ branch }) => branch !== shown.branch);
  const item = ({ branch, task, at }) =>
    choice(link("card", { branch }), false, h("p", task), meta(branch, ago(at)));
  return others.length > 0 && section("Other branches", others.map(item));
}
