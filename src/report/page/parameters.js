// Figures of the parameters and of the chains that drew them.
import { GREY, INK, byName, colour, dots, figure, fitKeys } from "skua/figure.js";
import { fixed } from "skua/html.js";

/** @typedef {import("skua/figure.js").Key} Key */

/** @param {Curve} curve */
const points = (curve) => d3.zip(curve.x, curve.y);

/**
 * @param {string} name
 * @param {{index: number, item: Marginals["densities"][number]}[]} members
 * @param {boolean} alone
 * @returns {import("skua/figure.js").Panel}
 */
function densityPanel(name, members, alone) {
  const [low, high] = d3.extent(members.flatMap(({ item }) => item.posterior.x)).map(Number);
  const margin = 0.1 * (high - low);
  const { prior, exact } = members[0].item;
  const peak =
    d3.max([...members.flatMap(({ item }) => item.posterior.y), ...(exact?.y ?? [])]) ?? 1;
  return {
    x: { label: name, domain: [low - margin, high + margin] },
    y: { label: "density", domain: [0, 1.08 * peak], ticks: 3 },
    marks: [
      members.map(({ item, index }) => [
        Plot.areaY(item.posterior.x, {
          x: item.posterior.x,
          y: item.posterior.y,
          fill: colour(index),
          fillOpacity: 0.18,
        }),
        Plot.line(points(item.posterior), { stroke: colour(index), className: "posterior" }),
      ]),
      alone && prior
        ? Plot.line(points(prior), {
            stroke: GREY,
            strokeDasharray: "4 3",
            clip: true,
            className: "prior",
          })
        : null,
      alone && exact
        ? Plot.line(points(exact), {
            stroke: INK,
            strokeWidth: 1.1,
            curve: "natural",
            clip: true,
            className: "exact",
          })
        : null,
    ],
  };
}

/** @param {Fit[]} fits */
export function densityFigure(fits) {
  const alone = fits.length === 1;
  const { densities } = fits[0].marginals;
  const all = Object.keys(fits[0].summary.parameters).length;
  /** @type {Key[]} */
  const keys = [
    { label: "posterior", colour: colour(0), shape: "line" },
    { label: "prior", colour: GREY, shape: "dash" },
  ];
  if (densities.some(({ exact }) => exact))
    keys.push({ label: "exact posterior, by quadrature", colour: INK, shape: "line" });
  return figure({
    id: "densities",
    title: alone ? "Priors and posteriors" : "Posteriors",
    caption:
      (alone
        ? "A posterior that follows its prior has learnt little from the data."
        : "Where the curves part, the estimate depends on the choice between these fits.") +
      (densities.length < all ? ` The first ${densities.length} of ${all} are shown.` : ""),
    keys: alone ? keys : fitKeys(fits),
    panelWidth: 230,
    height: () => 170,
    panels: byName(fits, (fit) =>
      fit.marginals.densities.filter(({ posterior }) => posterior.x.length),
    ).map(
      ([name, members]) =>
        () =>
          densityPanel(name, members, alone),
    ),
  });
}

/** @param {Fit[]} fits */
export function meansFigure(fits) {
  return figure({
    id: "means",
    title: "Posterior means",
    caption:
      "Bars reach two Monte Carlo standard errors each way. Fits of the same posterior should mostly overlap.",
    keys: [],
    panelWidth: 300,
    height: () => 70 + 22 * fits.length,
    panels: byName(fits, (fit) => fit.marginals.densities).map(([name, members]) => () => {
      const [mean, mcse] = ["mean", "mcse"].map((key) =>
        members.map(({ fit }) => Number(fit.summary.parameters[name][key])),
      );
      const [x1, x2] = [-2, 2].map((k) => mean.map((m, i) => m + k * mcse[i]));
      const y = members.map(({ index }) => index);
      const ink = y.map(colour);
      return {
        x: { label: `mean of ${name}`, nice: true, inset: 6 },
        y: {
          label: "fit",
          labelAnchor: "top",
          type: "point",
          domain: d3.range(fits.length),
          tickFormat: (i) => fits[i].name.slice(-22),
        },
        marks: [
          Plot.ruleY(y, { y, x1, x2, stroke: ink, strokeWidth: 2, className: "error" }),
          Plot.dot(y, { x: mean, y, fill: ink, r: 3.5, className: "mean" }),
        ],
      };
    }),
  });
}

/**
 * @param {number[]} x
 * @param {number[]} y
 */
function correlation(x, y) {
  const [mx, my, sx, sy] = [d3.mean(x), d3.mean(y), d3.deviation(x), d3.deviation(y)].map(Number);
  return d3.sum(x, (value, i) => (value - mx) * (y[i] - my)) / ((x.length - 1) * sx * sy) || 0;
}

/**
 * @param {number} shown
 * @param {Marginals} marginals
 */
const slowest = (shown, { free }) =>
  shown < free ? ` These are the ${shown} parameters that mix most slowly.` : "";

/** @param {Fit} fit */
export function pairsFigure({ marginals }) {
  const { pairs } = marginals;
  const couples = pairs
    .flatMap((a, i) => pairs.slice(i + 1).map((b) => ({ a, b, r: correlation(a.draws, b.draws) })))
    .sort((first, second) => Math.abs(second.r) - Math.abs(first.r));
  return figure({
    id: "pairs",
    title: "Pairs",
    caption:
      "The most correlated come first. A narrow ridge means that the data fix a combination of the two better than either." +
      slowest(pairs.length, marginals),
    keys: [],
    panelWidth: 150,
    height: (width) => Math.min(width, 300),
    panels: couples.map(({ a, b, r }) => () => ({
      marginLeft: 36,
      x: { label: a.name, inset: 4, tickSpacing: 50 },
      y: { label: b.name, inset: 4 },
      marks: [
        dots(
          a.draws.map((x, i) => [x, b.draws[i]]),
          { className: "draws", colour: colour(0), size: 2.2, opacity: 0.55 },
        ),
        Plot.text([`r = ${fixed(r, 2)}`], { frameAnchor: "top-right", dy: -20, fill: GREY }),
      ],
    })),
  });
}

/**
 * @param {Marginals} marginals
 * @returns {Key[]}
 */
const chainKeys = ({ traces }) =>
  (traces[0]?.chains ?? []).map((_, c) => ({
    label: `chain ${c + 1}`,
    colour: colour(c),
    shape: "line",
  }));

/** @param {Fit} fit */
export function tracesFigure({ marginals }) {
  const { traces, traceStride } = marginals;
  return figure({
    id: "traces",
    title: "Traces",
    caption:
      "Chains should overlap and show no drift. A flat stretch is a chain that is stuck." +
      (traceStride > 1 ? ` One iteration in ${d3.format(",")(traceStride)} is drawn.` : "") +
      slowest(traces.length, marginals),
    keys: chainKeys(marginals),
    panelWidth: 300,
    height: () => 160,
    panels: traces.map(({ name, chains }) => () => ({
      x: { label: "iteration after warm-up" },
      y: { label: name, inset: 3 },
      marks: chains.map((y, c) =>
        Plot.line(y, {
          x: y.map((_, i) => 1 + i * traceStride),
          y,
          stroke: colour(c),
          strokeWidth: 0.8,
          strokeOpacity: 0.75,
          className: "chain",
        }),
      ),
    })),
  });
}

/** @param {Fit} fit */
export function ranksFigure({ marginals }) {
  return figure({
    id: "ranks",
    title: "Ranks",
    caption:
      "Where each chain's draws rank among those of all chains. If they agree, every line stays near the dashed one.",
    keys: chainKeys(marginals),
    panelWidth: 300,
    height: () => 160,
    panels: (marginals.chains > 1 ? marginals.traces : []).map(({ name, ranks }) => () => {
      const bins = ranks[0].length;
      const shares = ranks.map((counts) => counts.map((count) => (100 * count) / d3.sum(counts)));
      return {
        x: { label: `percentile of ${name}` },
        y: { label: "% of the chain's draws", domain: [0, Math.max(200 / bins, ...shares.flat())] },
        marks: [
          Plot.ruleY([100 / bins], { strokeDasharray: "4 3" }),
          shares.map((share, c) =>
            Plot.line(
              d3.range(bins + 1).map((k) => [(100 * k) / bins, share[Math.min(k, bins - 1)]]),
              { stroke: colour(c), curve: "step-after", strokeWidth: 1.2, className: "chain" },
            ),
          ),
        ],
      };
    }),
  });
}
