// The shell: navigation, theme and keys. A view is an async function from parameters to elements.

import { get, link } from "./api.js";
import { h, put } from "./dom.js";
import { button, empty, icon } from "./parts.js";
import card from "./views/card.js";
import graph from "./views/graph.js";
import memories from "./views/memories.js";
import procedures from "./views/procedures.js";
import review from "./views/review.js";
import why from "./views/why.js";

const VIEWS = {
  card: ["Resume", card],
  memories: ["Memories", memories],
  review: ["Review", review],
  procedures: ["Procedures", procedures],
  graph: ["Graph", graph],
  why: ["Injected", why],
};
const main = document.querySelector("main");
const root = document.documentElement;
const controls = () => [...main.querySelectorAll("a, button, input, select, summary")];
let shown = null;
let latest = 0;

async function draw() {
  const [, wanted, query] = location.hash.match(/^#?(\w*)\??(.*)/);
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "card";
  const [title, view] = VIEWS[name];
  const turn = ++latest;
  let overview = {};
  let content;
  main.ariaBusy = "true";
  try {
    overview = await get("overview");
    content = await view(Object.fromEntries(new URLSearchParams(query)), overview);
  } catch (error) {
    content = empty("cross", "This cannot be shown", error.message);
  }
  if (turn !== latest) return;

  const place = name === shown ? controls().indexOf(document.activeElement) : -1;
  put(main, content);
  main.ariaBusy = "false";
  drawNavigation(name, overview);
  document.title = [title, overview.project, "memhooks"].filter(Boolean).join(" · ");
  // Whoever works by keyboard keeps their place when a view is drawn again.
  if (place >= 0) (controls()[place] ?? controls().at(-1) ?? main).focus({ preventScroll: true });
  if (shown && name !== shown) {
    main.focus();
    scrollTo(0, 0);
  }
  shown = name;
}

const links = Object.entries(VIEWS).map(([name, [title]], index) =>
  h(
    "a",
    { href: link(name), "aria-keyshortcuts": index + 1 },
    icon(name),
    h("span", title),
    h("small"),
  ),
);

function drawNavigation(current, overview) {
  put(document.getElementById("project"), overview.project);
  Object.keys(VIEWS).forEach((name, index) => {
    links[index].ariaCurrent = name === current ? "page" : null;
    put(links[index].lastChild, overview[name] && overview[name].toLocaleString("en"));
  });
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = localStorage.theme =
    (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

async function onKey(event) {
  const busy = event.target.closest("input, textarea, select, dialog");
  if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
  links[event.key - 1]?.click();
  if (event.key === "/") {
    event.preventDefault();
    if (shown !== "memories") {
      history.pushState(null, "", link("memories"));
      await draw();
    }
    main.querySelector("[type=search]")?.focus();
  }
}

if (localStorage.theme) root.dataset.theme = localStorage.theme;
put(document.querySelector("nav"), links);
put(
  document.querySelector("aside footer"),
  h("p", h("kbd", "1"), "–", h("kbd", "6"), " views ", h("kbd", "/"), " search"),
  button("Light or dark", "theme", switchTheme, "quiet"),
);
addEventListener("keydown", onKey);
addEventListener("hashchange", draw);
addEventListener("refresh", draw);
// Agents write while the user is in another window.
document.addEventListener("visibilitychange", () => document.hidden || draw());
draw();
