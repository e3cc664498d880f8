// Figures of the particle filter's noise.
import { ALERT, GREY, colour, figure } from "skua/figure.js";
import { counted, listed, number } from "skua/html.js";
import { bandKeys, bandMarks, timeAxis } from "skua/series.js";

/** @param {Fit} fit */
export function noiseFigure({ noise, summary }) {
  const logliks = noise?.logliks.filter((value) => value != null) ?? [];
  if (!noise || !logliks.length) return null;
  const zeros = noise.logliks.length - logliks.length;
  const top = Number(d3.max(logliks));
  const pooled =
    top + Math.log(d3.sum(logliks, (value) => Math.exp(value - top)) / noise.logliks.length);
  return figure({
    id: "noise",
    title: "Noise of the log-likelihood",
    caption:
      `${counted(noise.logliks.length, "filter")} at the posterior's centre` +
      (zeros ? `, of which ${zeros} gave 0` : "") +
      ". A long lower tail only costs rejections; a long upper tail makes chains stick.",
    keys: [{ label: "log of the mean likelihood", colour: ALERT, shape: "line" }],
    panelWidth: 240,
    height: () => 210,
    panels: [
      () => ({
        x: {
          label: `estimated log-likelihood, with ${counted(Number(summary.particles), "particle")}`,
        },
        y: { label: "filters" },
        marks: [
          Plot.rectY(d3.bin().thresholds(20)(logliks), {
            x1: "x0",
            x2: "x1",
            y: "length",
            fill: colour(0),
            fillOpacity: 0.6,
            insetLeft: 0.5,
            insetRight: 0.5,
            className: "bins",
          }),
          Plot.ruleX([pooled], { stroke: ALERT, strokeWidth: 2 }),
        ],
      }),
    ],
  });
}

/** @param {Fit} fit */
export function curveFigure({ noise, summary }) {
  const levels = noise?.curve.filter(({ sd }) => sd != null) ?? [];
  if (!levels.length) return null;
  const x = levels.map(({ particles }) => particles);
  const [y1, y, y2] = [-2, 0, 2].map((k) =>
    levels.map(({ sd, se }) => Math.max(Number(sd) + k * Number(se), 0)),
  );
  return figure({
    id: "curve",
    title: "Noise against particles",
    caption:
      "Bars reach two standard errors. Fewer particles make each iteration cheaper and the chains stickier; the posterior is the same.",
    keys: [{ label: "used for this fit", colour: GREY, shape: "dash" }],
    panelWidth: 240,
    height: () => 210,
    panels: [
      () => ({
        x: { label: "particles", type: "log", ticks: x, inset: 12 },
        y: { label: "sd of the log-likelihood", zero: true, nice: true },
        marks: [
          Plot.ruleX([summary.particles], { stroke: GREY, strokeDasharray: "4 3" }),
          Plot.ruleX(x, { x, y1, y2, stroke: colour(0) }),
          Plot.line(x, { x, y, stroke: colour(0), marker: "dot", className: "sd" }),
        ],
      }),
    ],
  });
}

/** @param {Fit} fit */
export function strugglesFigure(fit) {
  const { timeline } = fit;
  const band = timeline?.rowEss;
  if (!timeline || !band) return null;
  const hardest = `${timeline.dates ? "on" : "at times"} ${listed(timeline.hardestRows)}`;
  return figure({
    id: "struggles",
    title: "Where the filter struggles",
    caption: `The count runs down between resamplings; a sudden dip is a row that surprises the model. It is lowest ${hardest}.`,
    keys: bandKeys([fit]),
    panelWidth: 420,
    height: () => 210,
    panels: [
      () => ({
        x: timeAxis(timeline),
        y: {
          label: `effective particles, of ${number(fit.summary.particles)}`,
          domain: [0, Number(fit.summary.particles)],
        },
        marks: bandMarks(timeline, band, colour(0), true),
      }),
    ],
  });
}
