// Builds and updates elements. Strings only ever become text nodes, so no name can turn into markup.

export const $ = (id) => document.getElementById(id);

const SVG = new Set(["svg", "g", "title", "text", "rect", "circle", "line", "polyline", "polygon"]);

// h("p.muted", {title: "..."}, "text", child, ...). Attributes and children that are null or false are left out.
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(present));
  return element;
}

// Makes `parent` hold the like of `children`, keeping the nodes that it can: focus, clicks, folds and pictures survive.
// A node with a `data-key` is reused for that key alone, and one with `data-kept` is left as it is.
export function show(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const nodes = children.flat().filter(present).map((child) => {
    const wanted = typeof child === "string" ? new Text(child) : child;
    const old = spare.get(keyOf(wanted))?.shift();
    return old ? update(old, wanted) : wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  nodes.forEach((node, place) => {
    if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function update(old, wanted) {
  if (old instanceof Text) {
    if (old.data !== wanted.data) old.data = wanted.data;
    return old;
  }
  if (old.hasAttribute("data-kept")) return old;
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  show(old, [...wanted.childNodes]);
  return old;
}

// Where a pointer's event fell, as fractions of the element's width and height.
export function pointIn(element, event) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(event.clientX - left) / width, (event.clientY - top) / height].map((share) => Math.min(1, Math.max(0, share)));
}

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
const present = (value) => value !== null && value !== undefined && value !== false;
