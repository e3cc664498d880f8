// Figures over time: the data under their bands, and the hidden states.
import { ALERT, INK, byName, colour, dots, figure, fitKeys } from "skua/figure.js";
import { counted } from "skua/html.js";

/** @typedef {"fitted" | "initial" | "previous"} Source */

const OUTER_OPACITY = 0.16;
const INNER_OPACITY = 0.26;

/** @param {Fit} fit */
const timelineOf = (fit) => /** @type {Timeline} */ (fit.timeline);

/**
 * @param {Timeline} timeline
 * @param {number} time
 */
const at = (timeline, time) => (timeline.dates ? new Date(time * 864e5) : time);

/**
 * @param {Timeline} timeline
 * @returns {import("@observablehq/plot").ScaleOptions}
 */
export function timeAxis({ dates, label, unit, times }) {
  if (!dates) return { label: unit ? `${label} (${unit})` : label, inset: 4 };
  // Ticks a few days apart never name the year.
  const years = new Set(
    d3.extent(times).map((time) => new Date(Number(time) * 864e5).getUTCFullYear()),
  );
  return { type: "utc", label: years.size > 1 ? "date" : `date (${[...years]})`, inset: 4 };
}

/**
 * @param {Timeline} timeline
 * @param {Band} band
 * @param {string} fill
 * @param {boolean} alone Bands that overlap others leave out their inner interval.
 */
export function bandMarks(timeline, band, fill, alone) {
  const bins = d3.range(timeline.bins.length).filter((bin) => band[2][bin] != null);
  const x = bins.map((bin) => at(timeline, timeline.bins[bin]));
  const [low, lower, median, upper, high] = band.map((values) => bins.map((bin) => values[bin]));
  return [
    Plot.areaY(bins, {
      x,
      y1: low,
      y2: high,
      fill,
      fillOpacity: OUTER_OPACITY,
      className: "outer",
      clip: true,
    }),
    alone
      ? Plot.areaY(bins, {
          x,
          y1: lower,
          y2: upper,
          fill,
          fillOpacity: INNER_OPACITY,
          className: "inner",
          clip: true,
        })
      : null,
    Plot.line(bins, {
      x,
      y: median,
      stroke: fill,
      strokeWidth: bins.length > 200 ? 1 : 1.6,
      className: "median",
      clip: true,
    }),
  ];
}

/**
 * @param {Fit[]} fits
 * @returns {import("skua/figure.js").Key[]}
 */
export function bandKeys(fits) {
  if (fits.length > 1)
    return [
      ...fitKeys(fits),
      {
        label: "95% interval, about the median",
        colour: INK,
        shape: "area",
        opacity: OUTER_OPACITY,
      },
    ];
  return [
    { label: "median", colour: colour(0), shape: "line" },
    { label: "50% interval", colour: colour(0), shape: "area", opacity: 0.38 },
    { label: "95% interval", colour: colour(0), shape: "area", opacity: OUTER_OPACITY },
  ];
}

/**
 * @param {Timeline} timeline
 * @param {Column} column
 * @param {string} ink
 * @param {(row: number, value: number) => boolean} [isSelected]
 */
function dataMark(timeline, column, ink, isSelected) {
  const rows = d3.range(column.observed.length).filter((row) => {
    const value = column.observed[row];
    return value != null && (!isSelected || isSelected(row, value));
  });
  const count = column.observed.length;
  return dots(
    rows.map((row) => [at(timeline, timeline.times[row]), Number(column.observed[row])]),
    {
      className: isSelected ? "outside" : "data",
      colour: ink,
      size: (count > 2000 ? 1 : count > 200 ? 2.4 : 4.5) + (isSelected ? 1.5 : 0),
      opacity: count > 2000 ? 0.5 : 1,
    },
  );
}

/**
 * What a long or wide fit's figure leaves out.
 * @param {Timeline} timeline
 * @param {number} shown
 * @param {number} all
 */
function abridged(timeline, shown, all) {
  return (
    (shown < all ? ` The first ${shown} of ${all} are shown.` : "") +
    (timeline.rowsPerBin > 1 ? ` Each step of a band spans ${timeline.rowsPerBin} rows.` : "")
  );
}

/** @param {Column} column */
const simulated = ({ initial }) => initial?.[2].some((median) => median != null);

/**
 * The range to show where bands would dwarf the data, as when some runs explode; else undefined.
 * @param {Column[]} columns
 * @param {Source} source
 */
function narrowedRange(columns, source) {
  const [low, high] = d3
    .extent(
      columns.flatMap(({ observed }) => observed),
      (y) => y,
    )
    .map(Number);
  const [bottom, top] = d3
    .extent(
      columns.flatMap((column) => column[source]?.flat()),
      (y) => y,
    )
    .map(Number);
  const reach = 2 * (high - low);
  if (!(reach > 0 && top - bottom > 3 * reach)) return undefined;
  return [d3.median([low - reach, bottom, low]), d3.median([high + reach, top, high])];
}

/**
 * @param {Fit[]} fits All have timelines.
 * @param {Source} source
 * @param {string} title
 * @param {string} caption
 */
function dataFigure(fits, source, title, caption) {
  const first = timelineOf(fits[0]);
  const alone = fits.length === 1;
  const marked = source === "previous" && alone && first.rowsPerBin === 1 && first.dataStride === 1;
  const groups = byName(fits, (fit) =>
    fit.timeline?.columns.filter(
      (column) => column[source] && (source === "initial" || simulated(column)),
    ),
  );
  const ranges = groups.map(([, members]) =>
    narrowedRange(
      members.map(({ item }) => item),
      source,
    ),
  );
  return figure({
    id: source,
    title,
    caption:
      caption +
      (source === "initial" && !first.columns.every(simulated)
        ? " A column with a logdensity has bands only if a simulate block draws it."
        : "") +
      (ranges.some(Boolean) ? " Bands run off the chart, so that the data can be seen." : "") +
      abridged(first, first.columns.length, first.columnCount) +
      (first.dataStride > 1 ? ` One row in ${first.dataStride} has a dot.` : ""),
    keys: [
      { label: "data", colour: INK, shape: "dot" },
      ...(marked
        ? [
            {
              label: "outside the 95% interval",
              colour: ALERT,
              shape: /** @type {const} */ ("dot"),
            },
          ]
        : []),
      ...bandKeys(fits),
    ],
    panelWidth: 420,
    height: (width) => (width > 600 ? 270 : 210),
    panels: groups.map(([name, members], panel) => () => {
      const column = members[0].item;
      const band = /** @type {Band} */ (column[source]);
      const shared = new Set(members.map(({ item }) => String(item.observed))).size === 1;
      /** @type {(row: number, value: number) => boolean} */
      const outside = (row, y) => y < (band[0][row] ?? y) || y > (band[4][row] ?? y);
      return {
        x: timeAxis(first),
        y: { label: name, nice: true, domain: ranges[panel] },
        marks: [
          members.map(({ fit, item, index }) =>
            bandMarks(timelineOf(fit), /** @type {Band} */ (item[source]), colour(index), alone),
          ),
          members
            .slice(0, shared ? 1 : undefined)
            .map(({ fit, item, index }) =>
              dataMark(timelineOf(fit), item, shared ? INK : colour(index)),
            ),
          marked ? dataMark(first, column, ALERT, outside) : null,
        ],
      };
    }),
  });
}

/** @param {Fit[]} fits */
export function fittedFigure(fits) {
  return dataFigure(
    fits,
    "fitted",
    "Fitted",
    "New observations of the fitted states. The bands have seen these data, so they should hold nearly all of them.",
  );
}

/** @param {Fit[]} fits */
export function predictiveFigure(fits) {
  return dataFigure(
    fits,
    "initial",
    "Predictive",
    "Whole new runs from the initial state, with posterior parameters. The data should look like one of them.",
  );
}

/** @param {Fit[]} fits */
export function oneStepFigure(fits) {
  const { columns } = timelineOf(fits[0]);
  const [inside, all] = [0, 1].map((k) => d3.sum(columns, (column) => column.coverage[k]));
  const tally =
    fits.length > 1
      ? ""
      : `; here they hold ${d3.format(",")(inside)} of ${counted(all, "observation")}`;
  return dataFigure(
    fits,
    "previous",
    "One step ahead",
    `Each row predicted from the rows before it. The bands should hold about 95% of the data${tally}.`,
  );
}

/** @param {Fit[]} fits */
export function statesFigure(fits) {
  const first = timelineOf(fits[0]);
  return figure({
    id: "states",
    title: "Given all the data",
    caption:
      "Where each state was at each row's time. The intervals include the uncertainty in the parameters. A counter starts again after each observation of it." +
      abridged(first, first.states.length, first.stateCount),
    keys: bandKeys(fits),
    panelWidth: 300,
    height: (width) => (width > 600 ? 250 : 180),
    panels: byName(fits, (fit) => fit.timeline?.states).map(([name, members]) => () => ({
      x: timeAxis(first),
      y: { label: name, nice: true },
      marks: members.map(({ fit, item, index }) =>
        bandMarks(timelineOf(fit), item.band, colour(index), fits.length === 1),
      ),
    })),
  });
}
