// The verdict, the tables and the closing text.
import { counted, element, fixed, flagged, number, table } from "skua/html.js";

/**
 * @param {Fit} fit
 * @param {boolean} named
 */
export function verdict({ name, summary, marginals, set }, named) {
  const [tone, words] = !summary.exact
    ? ["bad", "Not exact: these draws are not from the posterior."]
    : !summary.trusted
      ? ["bad", "Do not trust this fit yet."]
      : summary.converged
        ? ["good", "Converged."]
        : ["fair", "Short of the target for effective draws."];
  const likelihood =
    summary.filter === "kalman"
      ? "The exact likelihood, by the Kalman filter"
      : summary.filter === "deterministic"
        ? "The model without its process noise"
        : summary.particles
          ? `${counted(summary.particles, "particle")} (${summary.filter}), log-likelihood sd ${fixed(summary.loglik_sd, 2)}`
          : "An exact likelihood";
  const accepted = fixed(100 * Number(summary.acceptance) || 0, 0);
  return element(
    `div.verdict.${tone}`,
    element(
      "p",
      element("strong", named ? `${name}: ${words}` : words),
      ` ${likelihood}; ${counted(marginals.chains, "chain")} of ${counted(summary.iterations, "draw")}, ${accepted}% accepted.`,
    ),
    set !== "" && element("p", `Fitted with --set ${set}.`),
    warnings(summary.warnings),
  );
}

/** @param {string[]} messages */
export function warnings(messages) {
  return (
    messages.length > 0 && element("ul.warnings", ...messages.map((text) => element("li", text)))
  );
}

/** @param {Fit[]} fits */
export function parameterTable(fits) {
  const several = fits.length > 1;
  const names = new Set(fits.flatMap((fit) => Object.keys(fit.summary.parameters)));
  const rows = [...names].flatMap((name) =>
    fits
      .filter((fit) => Object.hasOwn(fit.summary.parameters, name))
      .map((fit, i) => {
        const row = fit.summary.parameters[name];
        const scale = Number(row.sd) * 3;
        return [
          i ? "" : name,
          ...(several ? [fit.name] : []),
          ...["mean", "sd", "q2.5", "q50", "q97.5"].map((key) => number(row[key], scale)),
          number(row.mcse, Number(row.mcse) * 10),
          ...["ess_bulk", "ess_tail"].map((key) =>
            flagged(fixed(Math.floor(Number(row[key])), 0), Number(row[key]) < 100),
          ),
          flagged(fixed(row.rhat, 3), Number(row.rhat) > 1.01),
        ];
      }),
  );
  return table(
    "parameters",
    [
      "parameter",
      ...(several ? ["fit"] : []),
      "mean",
      "sd",
      "2.5%",
      "median",
      "97.5%",
      "MCSE",
      "bulk ESS",
      "tail ESS",
      "R-hat",
    ],
    rows,
    "MCSE is the Monte Carlo error of the mean, and ESS the effective number of draws. R-hat above 1.01 means that the chains disagree.",
  );
}

/** @param {Check | undefined} check */
function pValue(check) {
  return check ? flagged(fixed(check.p, 3), Math.abs(check.p - 0.5) > 0.475) : "–";
}

/** @param {Check} check */
function replicated(check) {
  return `${number(check.q50)} (${number(check["q2.5"])} to ${number(check["q97.5"])})`;
}

/** @param {Fit[]} fits */
export function checksTable(fits) {
  const all = fits.flatMap((fit) => fit.checks);
  if (!all.length) return null;
  const prefix = new Set(all.map(({ column }) => column)).size > 1;
  /** @param {Check} check */
  const label = (check) => (prefix ? `${check.column}: ${check.label}` : check.label);
  const rows = d3
    .groups(all, label, (check) => check.observed)
    .flatMap(([name, groups]) =>
      groups.map(([observed, checks]) => [
        name,
        number(observed),
        ...(fits.length > 1
          ? fits.map((fit) => pValue(checks.find((check) => fit.checks.includes(check))))
          : [pValue(checks[0]), replicated(checks[0])]),
      ]),
    );
  return table(
    "checks",
    [
      "feature",
      "data",
      ...(fits.length > 1 ? fits.map(({ name }) => `p, ${name}`) : ["p", "new runs: median (95%)"]),
    ],
    rows,
    "p is the share of new runs that exceed the data. Near 0 or 1, the model does not reproduce that feature.",
  );
}

/**
 * @param {Fit[]} fits
 * @param {Comparison} comparison
 */
export function comparisonTable(fits, comparison) {
  const rows = (comparison.fits ?? []).map((row, i) => [
    fits[i].name,
    `${fixed(row.log_evidence, 2)} ± ${fixed(row.log_evidence_se, 2)}`,
    `${fixed(row.dic, 1)} ± ${fixed(row.dic_se, 1)}`,
    flagged(fixed(row.p_d, 1), Number(row.p_d) < 0),
  ]);
  return element(
    "div",
    rows.length > 0 &&
      table(
        "comparison",
        ["fit", "log evidence", "DIC", "pD"],
        rows,
        "Higher evidence and lower DIC are better. ± is the Monte Carlo standard error.",
      ),
    ...(comparison.verdict ?? []).map((text) => element("p", text)),
    warnings(comparison.warnings),
  );
}

/**
 * @param {Fit} fit
 * @param {boolean} named
 */
export function methods(fit, named) {
  return element(
    "div.methods",
    named && element("h3", fit.name),
    element("p", fit.summary.methods),
    element("h4", "The model"),
    element("pre.model", fit.model),
    fit.set !== "" && element("p", `Overridden by --set ${fit.set}.`),
    element("h4", "To reproduce it"),
    element("pre", fit.summary.command),
  );
}
