// Makes elements. Names only ever go in as text.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(Infinity).filter(Boolean);
const classes = (...names) => names.filter(Boolean).join(" ");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

function styled(made, style) {
  for (const [name, value] of Object.entries(style)) if (value) made.style[name] = value;
  return made;
}

function fill(id, ...children) {
  byId(id).replaceChildren();
  for (const child of present(children)) byId(id).append(child);
}

const small = (text) => element("small", {}, text);
const anchor = (href, ...children) => element("a", { href }, ...children);
const button = (href, text) => element("a", { href, className: "button" }, text);
const warning = (text) => element("p", { className: "warning" }, text);
const list = (items, show) =>
  element(
    "ul",
    {},
    items.map((item) => element("li", {}, show(item))),
  );
