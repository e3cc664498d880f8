import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch } from "./browser.js";
import {
  assertNear,
  assertRefused,
  parseCsv,
  readCsv,
  runJson,
  runSkua,
  spawnSkua,
  sum,
} from "./command.js";
import { computeLikelihood, evidence, writeProblem, y } from "./gaussian.js";

const browser = launch();
after(browser.close);
writeProblem();

/** Opens a report, and checks what every report must be. */
async function open(file, width) {
  const page = await browser.open(file, width);
  assert.deepEqual(page.errors, []);
  assert.deepEqual(page.requests, []);
  assert.ok(statSync(file).size < 3e6);
  const faults = await page.evaluate(() => [
    ...(document.documentElement.scrollWidth > innerWidth ? ["wider than the screen"] : []),
    ...(/NaN|undefined|null/.exec(document.querySelector("main").outerHTML) ?? []),
    ...[...document.querySelectorAll("figure")]
      .filter((figure) => {
        const panels = [...figure.querySelectorAll(".panels > svg")];
        const labelled = (svg) => svg.querySelectorAll("[aria-label$='-axis label']").length === 2;
        return (
          !panels.length ||
          !panels.every(labelled) ||
          !figure.querySelector("figcaption").textContent
        );
      })
      .map(({ id }) => id),
  ]);
  assert.deepEqual(faults, []);
  return page;
}

const getFigureIds = (page) =>
  page.evaluate(() => [...document.querySelectorAll("figure")].map(({ id }) => id).join(" "));
const getTexts = (page, selector) =>
  page.evaluate((s) => [...document.querySelectorAll(s)].map((node) => node.textContent), selector);

/** The points of each such mark in a figure's first panel, read back through its axes. */
const getPoints = (page, figure, mark) =>
  page.evaluate(
    (figure, mark) => {
      const svg = document.querySelector(`#${figure} .panels > svg`);
      const [x, y] = [svg.scale("x"), svg.scale("y")];
      return [...svg.querySelectorAll(`path.${mark}, .${mark} > path`)].map((path) =>
        [...path.getAttribute("d").matchAll(/([-\d.]+),([-\d.]+)(?=[A-Zh]|$)/g)].map(([, a, b]) => [
          +x.invert(+a),
          y.invert(+b),
        ]),
      );
    },
    figure,
    mark,
  );

async function assertBand(page, figure, rows, index = 0) {
  const outer = (await getPoints(page, figure, "outer"))[index];
  const median = (await getPoints(page, figure, "median"))[index];
  assert.equal(median.length, rows.length);
  rows.forEach((row, i) => {
    assertNear(median[i][0], row.time, 0.01, figure);
    assertNear(median[i][1], row.q50, 0.002, figure);
    assertNear(outer[i][1], row["q97.5"], 0.002, figure);
    assertNear(outer.at(-1 - i)[1], row["q2.5"], 0.002, figure);
  });
}

const runPredict = (line) =>
  parseCsv(runSkua(`predict ${line} --summary`)).filter((row) => row.variable === "y");

test("every figure of a particle fit shows the fit's own numbers", async () => {
  writeFileSync(
    "two.skua",
    readFileSync("ar.skua", "utf8").replace(/const noise.*/, "param noise ~ uniform(0.4, 0.6)"),
  );
  const fit = runJson("fit two.skua ar.csv -o noisy --filter bootstrap --particles 64 --seed 1");
  const page = await open("noisy/report.html");
  assert.equal(
    await getFigureIds(page),
    "fitted initial previous states densities pairs traces ranks noise curve struggles",
  );
  assert.deepEqual(await getTexts(page, ".verdict strong"), ["Converged."]);
  const [mean, sd] = (await getTexts(page, "#parameters tbody tr:nth-child(2) td")).map((text) =>
    Number(text.replace("−", "-")),
  );
  assertNear(mean, fit.parameters.b.mean, 0.005);
  assertNear(sd, fit.parameters.b.sd, 0.005);

  await assertBand(page, "states", readCsv("noisy/states.csv"));
  for (const from of ["fitted", "initial", "previous"]) {
    await assertBand(page, from, runPredict(`noisy --from ${from}`));
    const [data] = await getPoints(page, from, "data");
    assert.deepEqual(
      data.map(([, value]) => Math.round(10 * value)),
      y.filter((v) => v != null).map((v) => Math.round(10 * v)),
    );
  }
  const { checks } = runJson("predict noisy --checks");
  assert.deepEqual(
    await getTexts(page, "#checks td:nth-child(3)"),
    checks.map(({ p }) => p.toFixed(3)),
  );

  const chains = [1, 2, 3, 4].map((c) => readCsv(`noisy/chain-${c}.csv`));
  const traces = await getPoints(page, "traces", "chain");
  assert.equal(traces.length, 4);
  traces.forEach((trace, c) =>
    trace.forEach(([i, value]) =>
      assertNear(value, chains[c][Math.round(i) - 1].noise, 1e-4, "trace"),
    ),
  );
  const draws = chains.flat();
  for (const [noise, b] of (await getPoints(page, "pairs", "draws"))[0])
    assert.ok(
      draws.some((draw) => Math.abs(draw.noise - noise) < 1e-4 && Math.abs(draw.b - b) < 1e-3),
    );
  for (const [, percent] of (await getPoints(page, "ranks", "chain")).flat())
    assertNear(percent, 10, 8, "ranks");
  for (const [, density] of (await getPoints(page, "densities", "prior"))[0])
    assertNear(density, 5, 0.01, "prior");

  const at = Object.entries(fit.loglik_sd_at).map(([name, value]) => `${name}=${value}`);
  const loglik = (particles) =>
    runJson(
      `loglik two.skua ar.csv --filter bootstrap --particles ${particles} --runs 500 --seed 1 --set ${at}`,
    );
  for (const [particles, sd] of (await getPoints(page, "curve", "sd"))[0])
    assertNear(Math.log(sd / loglik(Math.round(particles)).sd), 0, 0.6, "sd");
  const bars = await page.evaluate(() =>
    [...document.querySelectorAll("#noise rect")].map((rect) => [
      rect.ownerSVGElement.scale("x").invert(rect.x.baseVal.value + rect.width.baseVal.value / 2),
      rect.height.baseVal.value,
    ]),
  );
  assertNear(
    sum(bars.map(([x, height]) => x * height)) / sum(bars.map(([, height]) => height)),
    loglik(64).mean,
    0.4,
    "noise",
  );
  const [ess] = await getPoints(page, "struggles", "median");
  assert.equal(Math.round(ess.reduce((a, b) => (b[1] < a[1] ? b : a))[0]), 6);

  assert.deepEqual(await getTexts(page, "pre"), [readFileSync("two.skua", "utf8"), fit.command]);
  const before = readFileSync("noisy/report.html", "utf8");
  runSkua("report noisy --threads 2");
  assert.ok(readFileSync("noisy/report.html", "utf8") === before);
});

test("a Kalman fit shows the exact density, on a phone too, and its figures download", async () => {
  runSkua("fit ar.skua ar.csv -o exact --seed 1");
  const page = await open("exact/report.html", 360);
  assert.equal(await getFigureIds(page), "fitted initial previous states densities traces ranks");
  for (const [mark, tolerance] of [
    ["exact", 0.003],
    ["posterior", 0.25],
  ]) {
    const [curve] = await getPoints(page, "densities", mark);
    assert.ok(curve.length > 10);
    for (const [b, density] of curve)
      assertNear(density, computeLikelihood(b) / 2 / evidence, tolerance, mark);
  }
  const saved = await page.evaluate(async () => {
    let blob;
    URL.createObjectURL = (made) => ((blob = made), "#");
    HTMLAnchorElement.prototype.click = () => {};
    document.querySelector("#densities button").click();
    const svg = new DOMParser().parseFromString(await blob.text(), "image/svg+xml");
    return [
      svg.documentElement.namespaceURI,
      svg.querySelectorAll(".posterior").length,
      svg.documentElement.textContent.includes("prior"),
    ];
  });
  assert.deepEqual(saved, ["http://www.w3.org/2000/svg", 2, true]);
});

test("several fits are overlaid and compared", async () => {
  runSkua("report exact noisy");
  const page = await open("comparison.html");
  assert.equal(await getFigureIds(page), "fitted initial previous states densities means");
  await assertBand(page, "initial", runPredict("noisy"), 1);
  const { fits } = runJson("compare exact noisy");
  assert.deepEqual(
    await getTexts(page, "#comparison td:nth-child(3)"),
    fits.map((fit) => `${fit.dic.toFixed(1)} ± ${fit.dic_se.toFixed(1)}`),
  );
  const bar = await page.evaluate(() => {
    const line = document.querySelector("#means .error line");
    return [line.x1, line.x2].map((end) =>
      line.ownerSVGElement.scale("x").invert(end.baseVal.value),
    );
  });
  const { mean, mcse } = runJson("summary exact").parameters.b;
  bar.forEach((end, i) => assertNear(end, mean + (4 * i - 2) * mcse, 1e-5));
  assertRefused("report exact -o ar.csv", /not a report/);
});

test("a fit that cannot be trusted says so first", async () => {
  assert.equal(
    spawnSkua(
      "fit ar.skua ar.csv -o short --filter bootstrap --particles 2 --warmup 10 --iterations 12 --seed 1",
    ).status,
    3,
  );
  const page = await open("short/report.html");
  assert.deepEqual(await getTexts(page, ".verdict strong"), ["Do not trust this fit yet."]);
  assert.ok((await getTexts(page, ".warnings li")).length > 0);
});

test("dates label the axes, and users' words stay text", async () => {
  const words = "</script><img src=x><!--<script>";
  const model = `# ${words}\ntime weeks since 2020-01-06\nparam b ~ uniform(-1, 1)
    initial { x ~ normal(0, 1) }\nstep { x ~ normal(b * x, 1) }\nobserve { \`=cmd${words}\` ~ normal(x, 1) }`;
  const date = (week) => new Date(Date.UTC(2020, 0, 6 + 7 * week)).toISOString().slice(0, 10);
  writeFileSync("<b>.skua", model);
  writeFileSync(
    "=cmd<i>.csv",
    `time,=cmd${words}\n${y.map((value, t) => `${date(t)},${value ?? ""}\n`).join("")}`,
  );
  runSkua("fit <b>.skua =cmd<i>.csv -o <u> --seed 1");
  const page = await open("<u>/report.html");
  assert.deepEqual(await getTexts(page, "h1, pre.model, img, b, i, u"), ["<b>", model]);
  assert.deepEqual(await getTexts(page, "#fitted [aria-label$='-axis label']"), [
    `=cmd${words}`,
    "date (2020)",
  ]);
  assertNear((await getPoints(page, "states", "median"))[0][2][0], Date.parse(date(2)), 6e4);
  assert.equal(readCsv("<u>/states.csv")[2].time, date(2));
  assert.match(runSkua("predict <u> --draws 1"), /,"?'=cmd<\/script>/);
  assert.match(runSkua("predict <u> --summary"), /,"?'=cmd<\/script>/);
  runSkua("report <u> exact -o both.html");
  assert.deepEqual(await getTexts(await open("both.html"), "h1, u"), ["<u> and exact"]);
});

test("many parameters and states make a small page", async () => {
  writeFileSync(
    "wide.skua",
    `param a[1..50] ~ normal(0, 1)\ninitial { x[1..30] = 1 }
    step { for k in 1..30 { x[k] = 0.9 * x[k] } }\nobserve { y ~ normal(sum(a) + x[1], 1) }`,
  );
  spawnSkua(
    "fit wide.skua ar.csv --deterministic --proposal ram --warmup 200 --iterations 500 --seed 1",
  );
  const page = await open("wide-fit/report.html");
  assert.equal((await getTexts(page, "#densities .panels > svg")).length, 50);
  assert.match((await getTexts(page, "#states figcaption"))[0], /first 24 of 30/);
});

test("a long series keeps every observation, and its bands' extremes", async () => {
  writeFileSync("long.csv", runSkua("simulate ar.skua --times 1:10000 --set b=0.8 --seed 1"));
  spawnSkua("fit ar.skua long.csv -o long --warmup 50 --iterations 50 --paths 20 --seed 1");
  const page = await open("long/report.html");
  assert.equal((await getPoints(page, "initial", "data"))[0].length, 10000);
  const [band] = await getPoints(page, "states", "outer");
  assert.ok(band.length <= 1200);
  assertNear(
    Math.max(...band.map(([, x]) => x)),
    Math.max(...readCsv("long/states.csv").map((row) => row["q97.5"])),
    0.002,
  );
});
