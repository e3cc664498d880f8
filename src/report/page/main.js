// Lays out the report of one fit, or of several overlaid.
import { drawFigures } from "skua/figure.js";
import { element, listed, section } from "skua/html.js";
import { curveFigure, noiseFigure, strugglesFigure } from "skua/noise.js";
import {
  densityFigure,
  meansFigure,
  pairsFigure,
  ranksFigure,
  tracesFigure,
} from "skua/parameters.js";
import { fittedFigure, oneStepFigure, predictiveFigure, statesFigure } from "skua/series.js";
import { checksTable, comparisonTable, methods, parameterTable, verdict } from "skua/tables.js";

/** @param {Fit[]} fits */
function seriesSections(fits) {
  // Times can share an axis only if all are dates, or none is.
  if (fits.some((fit) => !fit.timeline || fit.timeline.dates !== fits[0].timeline?.dates))
    return [];
  return [
    section(
      "The data and the model",
      fittedFigure(fits),
      predictiveFigure(fits),
      oneStepFigure(fits),
    ),
    section("Predictive checks", checksTable(fits)),
    section("Hidden states", statesFigure(fits)),
  ];
}

/** @param {Fit} fit */
function detailSections(fit) {
  return [
    section("Parameters", densityFigure([fit]), pairsFigure(fit)),
    section("Chains", tracesFigure(fit), ranksFigure(fit)),
    section("The particle filter", noiseFigure(fit), curveFigure(fit), strugglesFigure(fit)),
  ];
}

/** @param {Page} page */
function layOut({ version, fits, comparison }) {
  const several = fits.length > 1;
  const title = listed(fits.map(({ name }) => name));
  const data = listed([...new Set(fits.map((fit) => fit.data))].filter(Boolean));
  document.title = `${title} · skua report`;
  return element(
    "main",
    element("h1", title),
    element("p.caption", `Fitted${data && ` to ${data}`} by skua ${version}.`),
    ...fits.map((fit) => verdict(fit, several)),
    comparison && section("Comparison", comparisonTable(fits, comparison)),
    several ? section("Estimates", parameterTable(fits)) : parameterTable(fits),
    ...seriesSections(fits),
    ...(several
      ? [section("Parameters", densityFigure(fits), meansFigure(fits))]
      : detailSections(fits[0])),
    section("Methods", ...fits.map((fit) => methods(fit, several))),
  );
}

const main = layOut(JSON.parse(document.getElementById("report")?.textContent ?? ""));
document.querySelector("main")?.replaceWith(main);

let drawnWidth = main.clientWidth;
let settling = 0;
addEventListener("resize", () => {
  clearTimeout(settling);
  settling = setTimeout(() => {
    if (main.clientWidth === drawnWidth) return;
    drawnWidth = main.clientWidth;
    drawFigures();
  }, 150);
});
await drawFigures();
performance.mark("drawn");
