// Elements are built here and nowhere else. A string always becomes a text node, never markup.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), reporting(value));
    else if (name === "value") element.value = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replace the children. Empty ones are dropped, so `condition && child` works. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

function maker(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const properties = children[0]?.constructor === Object ? children.shift() : {};
    const element = fill(create(tag), properties, children);
    if (classes.length) element.classList.add(...classes);
    return element;
  };
}

/** `h("p.muted", { title }, "text", child)` */
export const h = maker((tag) => document.createElement(tag));
export const svg = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** The action, with its failure shown to the user. */
export function reporting(action) {
  return async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      toast(error.message, "bad");
    }
  };
}

let toastTimer;

export function toast(message, tone = "good") {
  const place = document.getElementById("toast");
  put(place, h(`p.${tone}`, message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => put(place), tone === "bad" ? 8000 : 3000);
}
