// Drawing: the other scripts describe what should be on screen, and `patch` makes it so.
// Text only ever becomes a text node, so names from the data cannot turn into markup.

const SVG = "http://www.w3.org/2000/svg";
const COUNTS = new Intl.NumberFormat("en");

/** A description of an element. Empty children are left out. */
function node(tag, attributes = {}, ...children) {
  const kept = [];
  // Array.flat is several times slower, and this runs for every element of every frame.
  const keep = (child) => (Array.isArray(child) ? child.forEach(keep) : child && kept.push(child));
  keep(children);
  return { tag, attributes, children: kept };
}

/** Make the parent's children match the descriptions, touching only what differs. */
function patch(parent, wanted) {
  wanted.forEach((child, index) => {
    let element = parent.childNodes[index];
    if (!element || element.drawn?.tag !== child.tag) {
      const fresh = create(parent, child.tag);
      element ? element.replaceWith(fresh) : parent.append(fresh);
      element = fresh;
    }
    if (!child.tag) {
      if (element.data !== String(child)) element.data = child;
      return;
    }
    const before = element.drawn?.attributes ?? {};
    for (const name in { ...before, ...child.attributes }) {
      const value = child.attributes[name];
      if (value === before[name]) continue;
      value === undefined || value === false ? element.removeAttribute(name) : element.setAttribute(name, value);
    }
    element.drawn = child;
    patch(element, child.children);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function create(parent, tag) {
  if (!tag) return document.createTextNode("");
  const drawing = tag === "svg" || parent.namespaceURI === SVG;
  return drawing ? document.createElementNS(SVG, tag) : document.createElement(tag);
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const pixel = (value) => Math.round(value * 10) / 10;
const box = (x, y, width, height) => `M${pixel(x)} ${pixel(y)}h${pixel(width)}v${pixel(height)}h${-pixel(width)}z`;
const polyline = (points) => points.map(([x, y], at) => `${at ? "L" : "M"}${pixel(x)} ${pixel(y)}`).join("");
const plural = (count, word) => `${COUNTS.format(count)} ${word}${count === 1 ? "" : "s"}`;

/** How many of the sorted values are less than the limit. */
function countBelow(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    values[middle] < limit ? (low = middle + 1) : (high = middle);
  }
  return low;
}
