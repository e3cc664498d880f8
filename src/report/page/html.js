// Elements, tables and numbers as text. Strings only ever become text nodes.

/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @param {string} selector A tag, then any classes: "p.note".
 * @param {...Child} children
 */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * Null if it would be empty.
 * @param {string} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return children.some(Boolean) ? element("section", element("h2", title), ...children) : null;
}

/**
 * @param {string} id
 * @param {string[]} header
 * @param {Child[][]} rows Each starts with its label.
 * @param {string} caption
 */
export function table(id, header, rows, caption) {
  const head = element("tr", ...header.map((name) => element("th", name)));
  const body = rows.map((row) => element("tr", ...row.map((c, i) => element(i ? "td" : "th", c))));
  const grid = element("table", element("thead", head), element("tbody", ...body));
  const node = element("div.table", element("div.scroll", grid), element("p.caption", caption));
  node.id = id;
  return node;
}

/**
 * @param {string} text
 * @param {boolean} doubtful
 */
export function flagged(text, doubtful) {
  return doubtful ? element("mark", text) : text;
}

/**
 * To three digits of `scale`, by default the number's own size.
 * @param {Quantity | undefined} value
 * @param {Quantity} [scale]
 */
export function number(value, scale) {
  if (value == null || value === "nan") return "–";
  if (typeof value === "string") return value.replace("inf", "∞");
  const size = Math.abs(typeof scale === "number" && scale ? scale : value);
  if (scale == null && Number.isInteger(value) && size < 1e9) return fixed(value, 0);
  const places = 2 - Math.floor(Math.log10(size || 1));
  if (places <= 7 && Math.abs(value) < 1e9) return fixed(value, Math.max(places, 0));
  const digits = Math.floor(Math.log10(Math.abs(value) || size)) + places;
  return d3.format(`.${Math.min(Math.max(digits, 0), 12)}e`)(value);
}

/**
 * @param {Quantity} value
 * @param {number} places
 */
export function fixed(value, places) {
  if (typeof value !== "number" || isNaN(value)) return value === "inf" ? "∞" : "–";
  return d3.format(`${Math.abs(value) < 1e4 ? "" : ","}.${places}f`)(value);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${d3.format(",")(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * "a, b and c".
 * @param {string[]} items
 */
export function listed(items) {
  return new Intl.ListFormat("en-GB").format(items);
}
