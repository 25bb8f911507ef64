import { get } from "../api.js";
import { h } from "../dom.js";
import { ago, badge, count, date, empty, heading, meta, prose, section } from "../parts.js";

const MOST = 60;
const CAUSES = {
  start: { label: "Session start", series: 1 },
  prompt: { label: "Prompt", series: 0 },
  command: { label: "Command or tool", series: 2 },
  file: { label: "File", series: 3 },
  other: { label: "Other", series: 4 },
};
const GROUPS = {
  read: "file",
  edit: "file",
  before_command: "command",
  tool: "command",
  approval: "prompt",
};

const causeOf = ({ trigger }) => CAUSES[GROUPS[trigger] ?? trigger] ?? CAUSES.other;
const paint = ({ series }) => ({ background: `var(--series-${series})` });
const sum = (moments) => moments.reduce((total, { tokens }) => total + tokens, 0);

export default async function why() {
  const moments = await get("why", { limit: MOST });
  const top = heading("Injected", "What memhooks told your agents lately, why, and what it cost.");
  if (!moments.length)
    return [
      top,
      empty(
        "why",
        "Nothing was injected yet",
        "Each time a memory reaches an agent, or nearly does, it shows here.",
      ),
    ];
  const rows = new Map(moments.map((moment) => [moment, row(moment)]));
  const spoken = moments.filter(({ tokens }) => tokens > 0);
  const sessions = new Set(moments.map(({ session }) => session)).size;
  const figure = (number, label) =>
    h("div", h("strong", number.toLocaleString("en")), h("span.muted", label));
  return [
    top,
    h(
      "div.stack",
      h(
        "div.panel.sheet",
        h(
          "div.figures",
          figure(sum(moments), "tokens, estimated"),
          figure(
            Math.round(sum(moments) / sessions),
            `per session, over ${count(sessions, "session")}`,
          ),
          figure(moments.flatMap(({ injected }) => injected).length, "memories told"),
          figure(moments.flatMap(({ near }) => near).length, "weighed and held back"),
        ),
        spoken.length > 0 && chart(spoken.toReversed(), rows),
      ),
      section(
        `The last ${count(moments.length, "moment")}`,
        h("ul.panel.rows", [...rows.values()]),
      ),
    ),
  ];
}

function chart(moments, rows) {
  const highest = Math.max(...moments.map(({ tokens }) => tokens), 10);
  const step = 10 ** Math.floor(Math.log10(highest));
  const ceiling = Math.ceil(highest / step) * step;
  function bar(moment) {
    const label = `${causeOf(moment).label}, ${date(moment.at).toLocaleString()}: ${count(moment.tokens, "token")}`;
    const style = { ...paint(causeOf(moment)), height: `${(100 * moment.tokens) / ceiling}%` };
    return h("button", {
      type: "button",
      title: label,
      "aria-label": label,
      style,
      onclick: () => rows.get(moment).focus(),
    });
  }
  const key = ([cause, its]) =>
    h(
      "span",
      h("i.swatch", { style: paint(cause) }),
      `${cause.label} `,
      h("b", sum(its).toLocaleString("en")),
    );
  const when = ({ at }) =>
    h("span", date(at).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }));
  return h(
    "figure.chart",
    h(
      "figcaption",
      h("h3", "Tokens per injection"),
      h("p.legend", [...Map.groupBy(moments, causeOf)].map(key)),
    ),
    h(
      "div.scale",
      [ceiling, ceiling / 2, 0].map((tick) => h("span", `${tick}`)),
    ),
    h("div.bars", moments.map(bar)),
    h("div.span", when(moments[0]), when(moments.at(-1))),
  );
}

function row(moment) {
  const { about, agent, at, tokens, injected, near, trigger } = moment;
  const cause = causeOf(moment);
  const list = (notes) => h("ul.evidence", notes.map(evidence));
  const folded = (label, notes) =>
    notes.length > 0 && h("details", h("summary", label), list(notes));
  return h(
    "li.moment",
    { tabindex: -1 },
    h("i.swatch", { style: paint(cause) }),
    h(
      "div.grow",
      h("p", h("b", trigger === "start" ? cause.label : about || cause.label)),
      meta(trigger !== "start" && cause.label, moment.held && "held once", agent, ago(at)),
      trigger === "start"
        ? folded(count(injected.length, "core memory", "core memories"), injected)
        : list(injected),
      folded(`${near.length} held back`, near),
    ),
    badge(tokens ? count(tokens, "token") : "stayed silent"),
  );
}

function evidence({ text, grounds }) {
  return h("li", h("p", prose(text)), meta(...grounds));
}
