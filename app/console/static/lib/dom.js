// Builds elements: `html.p({ class: "muted" }, "Text", child)`. A string is always a text node.

export const html = builders((tag) => document.createElement(tag));
export const svg = builders((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

/** Nested arrays are flattened, and `condition && child` leaves nothing if false. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

function builders(create) {
  const builder =
    (tag) =>
    (...parts) => {
      const element = create(tag);
      const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
      for (const [name, value] of Object.entries(attributes)) assign(element, name, value);
      return fill(element, parts);
    };
  return new Proxy({}, { get: (_, tag) => builder(tag) });
}

function assign(element, name, value) {
  if (!isPresent(value)) return;
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  // The content security policy forbids a style attribute, but not the style object.
  else if (name === "style") Object.assign(element.style, value);
  else element.setAttribute(name, value === true ? "" : value);
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}
