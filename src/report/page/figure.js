// A figure is a grid of panels with a key, a caption and a download. Panels are drawn at the width
// that they have on the screen, so their text is the same size on a phone.
import { element } from "skua/html.js";

const FONT = "system-ui, sans-serif";
const GAP = 16;

export const INK = "#1f2933";
export const GREY = "#7b8794";
export const ALERT = "#c2410c";

/**
 * Okabe and Ito's colours, which readers with colour blindness can tell apart.
 * @param {number} index
 */
export function colour(index) {
  return ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777", "#000"][
    index % 8
  ];
}

/**
 * @typedef {import("@observablehq/plot").PlotOptions} Panel
 * @typedef {{label: string, colour: string, shape: "dot" | "line" | "dash" | "area", opacity?: number}} Key
 * @typedef {object} Figure
 * @property {string} id
 * @property {string} title
 * @property {string} caption
 * @property {Key[]} keys
 * @property {number} panelWidth The least; a row holds as many as fit.
 * @property {(width: number) => number} height Of a panel.
 * @property {(() => Panel)[]} panels
 */

/** @type {{node: HTMLElement, spec: Figure}[]} */
const figures = [];

/**
 * Null if it has no panels. It is empty until drawFigures.
 * @param {Figure} spec
 */
export function figure(spec) {
  if (!spec.panels.length) return null;
  const button = element("button", "Download SVG");
  const panels = element("div.panels");
  const node = element(
    "figure",
    element("header", element("h3", spec.title), button),
    element("div.keys", ...spec.keys.map(drawKey)),
    panels,
    element("figcaption.caption", spec.caption),
  );
  node.id = spec.id;
  button.onclick = () => download(node, spec.id);
  figures.push({ node: panels, spec });
  return node;
}

/** @param {Key} key */
function drawKey({ label, colour, shape, opacity = 1 }) {
  const ruler = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  ruler.font = `12px ${FONT}`;
  const svg = d3
    .create("svg")
    .attr("width", 26 + ruler.measureText(label).width)
    .attr("height", 18);
  svg
    .append("path")
    .attr("d", shape === "dot" ? "M10,9h0" : "M1,9h18")
    .attr("stroke", colour)
    .attr("stroke-opacity", opacity)
    .attr("stroke-width", { dot: 5, area: 11, line: 2, dash: 1.5 }[shape])
    .attr("stroke-linecap", shape === "dot" ? "round" : null)
    .attr("stroke-dasharray", shape === "dash" ? "4 3" : null);
  svg
    .append("text")
    .attr("x", 24)
    .attr("y", 13)
    .attr("fill", INK)
    .attr("font-size", 12)
    .attr("font-family", FONT)
    .text(label);
  return svg.node();
}

/**
 * Ticks that are short but still differ: 1871, 0.25, 1.2M.
 * @param {number} value
 */
function tick(value) {
  const size = Math.abs(value);
  if (size >= 1e4 && size < 1e15) return d3.format(".8~s")(value).replace("G", "B");
  return d3.format(size >= 1e15 || (size && size < 1e-4) ? ".6~e" : ".10~r")(value);
}

/**
 * @param {Panel} panel
 * @param {number} width
 * @param {number} height
 * @returns {Element}
 */
function drawPanel(panel, width, height) {
  const x = {
    labelAnchor: /** @type {const} */ ("center"),
    tickFormat: panel.x?.type === "utc" ? undefined : tick,
  };
  const marginLeft = panel.marginLeft ?? 44;
  const svg = Plot.plot({
    ...panel,
    width,
    height,
    marginLeft,
    marginTop: 24,
    marginRight: 16,
    marginBottom: panel.x?.type === "utc" ? 48 : 36,
    style: { fontSize: "11px", fontFamily: FONT, color: INK, overflow: "visible" },
    x: { ...x, labelArrow: "none", tickSpacing: 70, tickSize: 4, line: true, ...panel.x },
    y: {
      tickFormat: tick,
      labelArrow: "none",
      tickSpacing: 40,
      tickSize: 0,
      grid: true,
      ...panel.y,
    },
  });
  d3.select(svg)
    .selectAll("[aria-label$='-axis label']")
    .attr("font-size", 12)
    .attr("font-weight", 600);
  // Where the ticks have many digits, draw it again with room for them.
  const [xTicks, yTicks] = ["x", "y"].map((axis) =>
    Array.from(
      svg.querySelectorAll(`[aria-label='${axis}-axis tick label'] text`),
      (text) => 6 + 6.8 * String(text.textContent).length,
    ),
  );
  const needed = Math.min(Math.max(...yTicks), width / 2);
  if (needed > marginLeft) return drawPanel({ ...panel, marginLeft: needed }, width, height);
  const crowded = d3.sum(xTicks) > width - marginLeft && !panel.x?.type && !panel.x?.ticks;
  return crowded
    ? drawPanel({ ...panel, x: { ...panel.x, ticks: xTicks.length / 3 } }, width, height)
    : svg;
}

let drawing = 0;

/** Draws every figure, pausing often enough for the page to stay usable. */
export async function drawFigures() {
  const turn = ++drawing;
  const available = figures[0]?.node.clientWidth;
  let paused = performance.now();
  for (const { node, spec } of figures) {
    const most = Math.max(Math.floor((available + GAP) / (spec.panelWidth + GAP)), 1);
    const across = Math.ceil(spec.panels.length / Math.ceil(spec.panels.length / most));
    const width = Math.min(Math.floor((available + GAP) / across - GAP), 3 * spec.panelWidth);
    node.replaceChildren(
      ...spec.panels.map((panel) => drawPanel(panel(), width, spec.height(width))),
    );
    if (performance.now() > paused + 150) {
      await new Promise((resume) => setTimeout(resume));
      paused = performance.now();
      if (turn !== drawing) return;
    }
  }
}

/**
 * Saves the key and the panels as one picture, laid out as they are on the screen.
 * @param {HTMLElement} node
 * @param {string} name
 */
function download(node, name) {
  const parts = [...node.querySelectorAll("svg")];
  const boxes = parts.map((part) => part.getBoundingClientRect());
  const [left, right] = d3.extent(boxes.flatMap((box) => [box.left, box.right])).map(Number);
  const [top, bottom] = d3.extent(boxes.flatMap((box) => [box.top, box.bottom])).map(Number);
  const svg = d3
    .create("svg")
    .attr("width", right - left)
    .attr("height", bottom - top);
  svg.append("rect").attr("width", "100%").attr("height", "100%").attr("fill", "white");
  parts.forEach((part, i) =>
    svg
      .append("g")
      .attr("transform", `translate(${boxes[i].left - left},${boxes[i].top - top})`)
      .append(() => /** @type {SVGElement} */ (part.cloneNode(true))),
  );
  const text = new XMLSerializer().serializeToString(/** @type {SVGElement} */ (svg.node()));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = `${name}.svg`;
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Dots as one path, since tens of thousands of circles are slow to draw.
 * @param {[number | Date, number][]} points
 * @param {{className: string, colour: string, size: number, opacity?: number}} style
 */
export function dots(points, { className, colour, size, opacity = 1 }) {
  return Plot.dot(points, {
    render: (index, _scales, { x = [], y = [] }) =>
      d3
        .select(document.createElementNS("http://www.w3.org/2000/svg", "path"))
        .attr("class", className)
        .attr("d", Array.from(index, (i) => `M${x[i].toFixed(1)},${y[i].toFixed(1)}h0`).join(""))
        .attr("stroke", colour)
        .attr("stroke-opacity", opacity)
        .attr("stroke-width", size)
        .attr("stroke-linecap", "round")
        .node(),
  });
}

/**
 * @param {Fit[]} fits
 * @returns {Key[]}
 */
export function fitKeys(fits) {
  return fits.map((fit, i) => ({ label: fit.name, colour: colour(i), shape: "line" }));
}

/**
 * Gathers the fits' items of each name, in the order in which names first appear.
 * @template {{name: string}} T
 * @param {Fit[]} fits
 * @param {(fit: Fit) => T[] | undefined} items
 */
export function byName(fits, items) {
  const all = fits.flatMap((fit, index) =>
    (items(fit) ?? []).map((item) => ({ fit, index, item })),
  );
  return d3.groups(all, ({ item }) => item.name);
}
