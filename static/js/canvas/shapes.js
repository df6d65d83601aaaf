/** SVG described as plain objects, and applied by changing only what differs. A slider step then costs little style and layout. */

/** @typedef {Record<string, string | number | null | undefined>} Attributes */
/** @typedef {{tag: string, attributes: Attributes, content: Shape[] | string}} Shape */

/** @type {WeakMap<Element, Shape>} */
const applied = new WeakMap();

/** @param {string} tag @param {Attributes} attributes @param {Shape[] | string} content children, or text @returns {Shape} */
export function shape(tag, attributes, content = []) {
  return { tag, attributes, content };
}

/** Make an element look like a shape. Attributes that no shape has named are left alone. @param {Element} element @param {Shape} wanted */
export function apply(element, wanted) {
  const before = applied.get(element) ?? shape(wanted.tag, {});
  applied.set(element, wanted);
  for (const name in { ...before.attributes, ...wanted.attributes }) {
    const value = wanted.attributes[name];
    if (value === before.attributes[name]) continue;
    if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  if (typeof wanted.content === "string") {
    if (wanted.content !== before.content) element.textContent = wanted.content;
    return;
  }
  if (typeof before.content === "string") element.textContent = "";
  let child = element.firstElementChild;
  for (const part of wanted.content) {
    const reused = child?.localName === part.tag ? child : undefined;
    const target = reused ?? document.createElementNS("http://www.w3.org/2000/svg", part.tag);
    apply(target, part);
    if (reused) child = reused.nextElementSibling;
    else element.insertBefore(target, child);
  }
  while (child?.nextElementSibling) child.nextElementSibling.remove();
  child?.remove();
}
