// A noisy autoregression with one parameter b, and its exact likelihood and evidence.
import { writeFileSync } from "node:fs";
import { sum } from "./command.js";

const NOISE = 0.5;
const STEP = 0.6;

export const y = [0.3, 1.1, 0.9, 1.6, 0.2, -1.5, 0.4, null, 1.3, 0.8, -0.2, 0.1, -0.7, -0.3, 1.4];

export function writeProblem() {
  writeFileSync(
    "ar.skua",
    `const noise = ${NOISE}
     param b ~ uniform(-1, 1)
     let b2 = b^2
     initial { x ~ normal(0, 1) }
     step { x ~ normal(b * x, ${STEP}) }
     observe { y ~ normal(x, noise) }`,
  );
  writeFileSync("ar.csv", `time,y\n${y.map((value, t) => `${t + 1},${value ?? "NA"}\n`).join("")}`);
}

/** By the Kalman filter. */
export function computeLikelihood(b) {
  let [m, v, loglik] = [0, 1, 0];
  for (const value of y) {
    if (value != null) {
      const s = v + NOISE ** 2;
      loglik -= (Math.log(2 * Math.PI * s) + (value - m) ** 2 / s) / 2;
      [m, v] = [m + (v / s) * (value - m), v - v ** 2 / s];
    }
    [m, v] = [b * m, b ** 2 * v + STEP ** 2];
  }
  return Math.exp(loglik);
}

const grid = Array.from({ length: 2000 }, (_, i) => (i + 0.5) / 1000 - 1);
export const evidence = sum(grid.map(computeLikelihood)) / grid.length;
