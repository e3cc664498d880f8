// What the library writes into the page, and the libraries that the page loads before its modules.

declare const d3: typeof import("d3");
declare const Plot: typeof import("@observablehq/plot");

/** A number, or a string for a date or for one that is not finite. */
type Quantity = number | string | null;
type Values = (number | null)[];

/** The 2.5%, 25%, 50%, 75% and 97.5% quantiles, each by bin. */
type Band = Values[];

interface Curve {
  x: number[];
  y: number[];
}

interface Column {
  name: string;
  /** By the timeline's `times`. */
  observed: Values;
  initial: Band | null;
  fitted: Band | null;
  previous: Band | null;
  /** The observations inside the 95% interval of `previous`, and all that have one. */
  coverage: [number, number];
}

interface Timeline {
  /** Times are then days since 1970. */
  dates: boolean;
  label: string;
  unit: string;
  times: number[];
  dataStride: number;
  bins: number[];
  rowsPerBin: number;
  columns: Column[];
  columnCount: number;
  states: { name: string; band: Band }[];
  stateCount: number;
  rowEss: Band | null;
  hardestRows: string[];
}

interface Marginals {
  free: number;
  densities: { name: string; posterior: Curve; prior?: Curve; exact?: Curve }[];
  pairs: { name: string; draws: number[] }[];
  traces: { name: string; chains: number[][]; ranks: number[][] }[];
  traceStride: number;
  chains: number;
}

interface Noise {
  logliks: Values;
  curve: { particles: number; sd: number | null; se: number | null }[];
}

interface Check {
  column: string;
  check: string;
  label: string;
  observed: Quantity;
  "q2.5": Quantity;
  q50: Quantity;
  "q97.5": Quantity;
  p: number;
}

/** As in summary.json. */
interface Summary {
  converged: boolean;
  trusted: boolean;
  command: string;
  exact: boolean;
  filter: string;
  particles: number | null;
  loglik_sd: Quantity;
  acceptance: Quantity;
  iterations: number;
  seed: number;
  warnings: string[];
  methods: string;
  parameters: Record<string, Record<string, Quantity>>;
}

interface Fit {
  name: string;
  data: string;
  summary: Summary;
  model: string;
  /** The argument of `--set`, or empty. */
  set: string;
  marginals: Marginals;
  noise: Noise | null;
  timeline: Timeline | null;
  checks: Check[];
}

/** As `skua compare --json` prints it. Without the same observations there are no fits. */
interface Comparison {
  fits?: Record<string, Quantity>[];
  verdict?: string[];
  warnings: string[];
}

interface Page {
  version: string;
  fits: Fit[];
  comparison?: Comparison;
}
