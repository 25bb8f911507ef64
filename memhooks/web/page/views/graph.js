import { get, link } from "../api.js";
import { h, put, svg } from "../dom.js";
import { ago, badge, choice, count, empty, heading, meta, prose, section } from "../parts.js";

const WIDTH = 760;
const HEIGHT = 430;
const MOST_DRAWN = 14;
const MOST_LISTED = 12;
const TYPES = { system: 0, person: 1, organisation: 2, project: 3 };

export default async function graph({ topic }) {
  const whole = await get("graph");
  const top = heading("Graph", "People, systems and topics, and what links them.");
  const degrees = new Map(whole.nodes.map(({ name }) => [name, 0]));
  for (const { source, target } of whole.edges) {
    for (const name of [source, target]) degrees.set(name, degrees.get(name) + 1);
  }
  const nodes = whole.nodes.toSorted((a, b) => degrees.get(b.name) - degrees.get(a.name));
  if (!nodes.length && !topic) {
    return [
      top,
      empty(
        "graph",
        "Nothing is linked yet",
        "Write ",
        h("code", "[[a link]]"),
        " in a memory, or run ",
        h("code", "memhooks extract"),
        " on some notes.",
      ),
    ];
  }
  const links = await get("links", { topic: topic ?? nodes[0].name, history: true });
  const centre = links.topic;
  const about = await get("memories", { topic: centre });
  const stated = new Set(links.relations.map(({ id }) => id));
  const notes = [...about.filter(({ id }) => !stated.has(id)), ...links.backlinks];
  return [
    top,
    h(
      "div.split",
      h(
        "div.stack",
        h(
          "div.panel",
          h(
            "header.padded",
            h("h2", centre),
            meta(links.type, links.aliases.length > 0 && `also ${links.aliases.join(", ")}`),
          ),
          drawing(centre, nodes, whole.edges),
        ),
        links.relations.length > 0 &&
          section("Relations", h("ul.panel.rows", links.relations.map(relation))),
        notes.length > 0 && section("Memories", h("ul.panel.rows", notes.map(mention))),
      ),
      picker(nodes, degrees, centre),
    ),
  ];
}

const to = (name) => link("graph", { topic: name });
const short = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

function drawing(centre, nodes, edges) {
  const spokes = Map.groupBy(
    edges.filter(({ source, target }) => (source === centre) !== (target === centre)),
    ({ source, target }) => (source === centre ? target : source),
  );
  const around = nodes
    .filter(({ name }) => spokes.has(name))
    .slice(0, MOST_DRAWN)
    .sort((a, b) => a.cluster - b.cluster);
  const places = new Map(
    around.map(({ name }, index) => {
      const angle = (2 * Math.PI * index) / around.length + (around.length > 2 ? 0.35 : 0);
      return [name, { x: 255 * Math.cos(angle), y: 165 * Math.sin(angle) }];
    }),
  );
  const title = short(centre, 16);
  const hub = { x: 18 + 4.2 * title.replace(/[^\0-\u2e7f]/g, "..").length, y: 17 }; // CJK is twice as wide
  const between = edges.filter(({ source, target }) => places.has(source) && places.has(target));
  const arrow = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 6,
    refY: 4,
    markerWidth: 6,
    markerHeight: 6,
    orient: "auto-start-reverse",
  };
  return [
    svg(
      "svg.graph",
      {
        viewBox: `${-WIDTH / 2} ${-HEIGHT / 2} ${WIDTH} ${HEIGHT}`,
        role: "group",
        "aria-label": `What ${centre} is linked to`,
      },
      svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })),
      between.map(({ source, target }) => chord(places.get(source), places.get(target))),
      around.map(({ name }) => spoke(places.get(name), spokes.get(name), centre, hub)),
      around.map((node) => dot(node, places.get(node.name))),
      svg("rect", { x: -hub.x, y: -hub.y, width: 2 * hub.x, height: 2 * hub.y, rx: 10 }),
      svg("text.hub", { y: 5 }, title),
    ),
    spokes.size > around.length &&
      h("p.more.muted", `The ${around.length} best connected of ${spokes.size} neighbours`),
  ];
}

const chord = (a, b) =>
  svg("path.chord", {
    d: `M${a.x} ${a.y}Q${(a.x + b.x) * 0.42} ${(a.y + b.y) * 0.42} ${b.x} ${b.y}`,
  });

function spoke({ x, y }, edges, centre, hub) {
  const from = Math.min((hub.x + 7) / Math.abs(x), (hub.y + 7) / Math.abs(y));
  const until = 1 - 17 / Math.hypot(x, y);
  const head = (end) => edges.some((edge) => edge[end] === centre) && "url(#arrow)";
  const label = [...new Set(edges.map(({ type }) => type).filter(Boolean))].join(", ");
  return [
    svg("line", {
      x1: x * from,
      y1: y * from,
      x2: x * until,
      y2: y * until,
      "marker-start": head("target"),
      "marker-end": head("source"),
    }),
    label && svg("text.relation", { x: x * 0.6, y: y * 0.6 + 4 }, short(label, 20)),
  ];
}

function dot({ name, type, exists }, { x, y }) {
  const colour = `var(--series-${Object.hasOwn(TYPES, type) ? TYPES[type] : 4})`;
  return svg(
    "a",
    { href: to(name), "aria-label": name },
    svg("title", [name, type, !exists && "has no page"].filter(Boolean).join(" · ")),
    svg("circle", {
      cx: x,
      cy: y,
      r: 9,
      style: { stroke: colour, fill: exists ? colour : "var(--panel)" },
    }),
    svg("text", { x, y: y < -1 ? y - 18 : y + 27 }, short(name, 22)),
  );
}

function relation({ subject, type, target, since, until, current }) {
  const end = (name) => h("a", { href: to(name) }, h("b", name));
  const span = [since && `since ${since.slice(0, 10)}`, until && `until ${until.slice(0, 10)}`]
    .filter(Boolean)
    .join(" ");
  return h(
    "li",
    h("p.grow", end(subject), h("span.muted", ` ${type} `), end(target)),
    !current && badge("ended", "warn"),
    h("span.muted", span),
  );
}

const mention = ({ text, topic, at }) =>
  h(
    "li",
    h(
      "div",
      h("p.text", prose(text)),
      meta(h("a", { href: link("memories", { topic }) }, topic), ago(at)),
    ),
  );

function picker(nodes, degrees, centre) {
  const list = h("div");
  function show(typed) {
    const found = nodes.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
    const item = ({ name, type }) =>
      choice(to(name), name === centre, h("p", name), meta(type, count(degrees.get(name), "link")));
    put(list, found.slice(0, MOST_LISTED).map(item));
  }
  show("");
  const finder = {
    placeholder: `Find among ${nodes.length}`,
    "aria-label": "Find an entity",
    oninput: (event) => show(event.target.value),
  };
  return section("Entities", h("input.finder", finder), list);
}
