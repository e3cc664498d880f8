# Nanoseconds per draw, density and function value, in models that skua compiles, beside R's
# vectorised calls. Each argument depends on x, which differs between particles and lies in (1, 2).

# Each case is the distribution, R code for a draw and for a log density, and y if it is not 3.
distribution_cases <- list(
  c("normal(x, 2)", "rnorm(n, x, 2)", "dnorm(y, x, 2, TRUE)"),
  c("lognormal(x, 2)", "rlnorm(n, x, 2)", "dlnorm(y, x, 2, TRUE)"),
  c("student_t(4, x, 2)", "x + 2 * rt(n, 4)", "dt((y - x) / 2, 4, log = TRUE)"),
  c("cauchy(x, 2)", "rcauchy(n, x, 2)", "dcauchy(y, x, 2, TRUE)"),
  c("laplace(x, 2)", "x + 2 * (rexp(n) - rexp(n))", "-abs(y - x) / 2 - log(4)"),
  c("uniform(0, 4 * x)", "runif(n, 0, 4 * x)", "dunif(y, 0, 4 * x, TRUE)"),
  c("beta(x, 3)", "rbeta(n, x, 3)", "dbeta(y, x, 3, log = TRUE)", 0.4),
  c("exponential(x)", "rexp(n, x)", "dexp(y, x, TRUE)"),
  c("gamma(shape = x / 4, rate = 1)", "rgamma(n, x / 4)", "dgamma(y, x / 4, log = TRUE)"),
  c("gamma(shape = 4 * x, rate = 1)", "rgamma(n, 4 * x)", "dgamma(y, 4 * x, log = TRUE)"),
  c("poisson(x)", "rpois(n, x)", "dpois(y, x, TRUE)"),
  c("poisson(100 * x)", "rpois(n, 100 * x)", "dpois(y, 100 * x, TRUE)", 150),
  c("bernoulli(x / 4)", "rbinom(n, 1, x / 4)", "dbinom(y, 1, x / 4, TRUE)", 1),
  c("binomial(10, x / 8)", "rbinom(n, 10, x / 8)", "dbinom(y, 10, x / 8, TRUE)"),
  c("binomial(1000, x / 8)", "rbinom(n, 1000, x / 8)", "dbinom(y, 1000, x / 8, TRUE)", 150),
  c(
    "beta_binomial(50, x, 3)", "rbinom(n, 50, rbeta(n, x, 3))",
    "lchoose(50, y) + lbeta(y + x, 53 - y) - lbeta(x, 3)"
  ),
  c(
    "neg_binomial(mean = 20 * x, size = 5)", "rnbinom(n, 5, mu = 20 * x)",
    "dnbinom(y, 5, mu = 20 * x, log = TRUE)"
  ),
  c(
    "rounded_normal(x, 2)", "pmax(round(rnorm(n, x, 2)), 0)",
    "log(pnorm(y + 0.5, x, 2) - pnorm(y - 0.5, x, 2))"
  ),
  c(
    "normal(x, 2) in (2, inf)", "qnorm(runif(n, pnorm(2, x, 2)), x, 2)",
    "dnorm(y, x, 2, TRUE) - pnorm(2, x, 2, FALSE, TRUE)"
  ),
  c(
    "student_t(4, x, 2) in (2, inf)", "x + 2 * qt(runif(n, pt((2 - x) / 2, 4)), 4)",
    "dt((y - x) / 2, 4, log = TRUE) - pt((x - 2) / 2, 4, log.p = TRUE)"
  ),
  c(
    "gamma(shape = x, rate = 1) in (2, inf)", "qgamma(runif(n, pgamma(2, x)), x)",
    "dgamma(y, x, log = TRUE) - pgamma(2, x, lower.tail = FALSE, log.p = TRUE)"
  ),
  c(
    "beta(x, 3) in (0, 0.5)", "qbeta(runif(n, 0, pbeta(0.5, x, 3)), x, 3)",
    "dbeta(y, x, 3, log = TRUE) - pbeta(0.5, x, 3, log.p = TRUE)", 0.4
  )
)

function_cases <- c(
  "exp(x)", "expm1(x)", "log(x)", "log1p(x)", "sqrt(x)", "x^0.9", "sin(x)", "tan(x)", "tanh(x)",
  "atan(x)", "lgamma(x)", "normal_cdf(x, 0, 1)"
)

# Nanoseconds per particle and row, with no resampling. The minimum of several runs.
time_skua <- function(step, observe, y = 3) {
  rows <- 500
  files <- tempfile(fileext = c(".skua", ".csv"))
  on.exit(unlink(files))
  writeLines(c(
    "start 0", "initial { x ~ uniform(1, 2); z = 0 }", sprintf("step { %s }", step),
    sprintf("observe { %s }", observe)
  ), files[1])
  write.csv(data.frame(time = seq_len(rows), y = y), files[2], row.names = FALSE)
  seconds <- replicate(5, skua(
    "loglik", files, "--filter", "bootstrap", "--particles", 256, "--resample-below", 1e-9,
    "--runs", 40, "--threads", 1
  )$seconds)
  1e9 * min(seconds) / (40 * 256 * rows)
}

time_r <- function(code, y = 3) {
  n <- 10000
  names <- list(n = n, x = runif(n, 1, 2), y = y, normal_cdf = pnorm)
  call <- str2lang(code)
  run <- function(times) for (i in seq_len(times)) eval(call, names)
  times <- calibrate(run, 0.1)
  1e9 * timed(run(times))$seconds / (times * n)
}

bench_distributions <- function(...) {
  weigh <- "logdensity y = 1e-30 * z"
  empty <- time_skua("z += x", weigh)
  print_heading(
    sprintf("Nanoseconds per particle and row; a model that does nothing takes %.2g", empty),
    c("distribution", "draw", "R's", "log density", "R's")
  )
  for (case in distribution_cases) {
    y <- if (length(case) > 3) as.numeric(case[4]) else 3
    print_row(sprintf("`%s`", case[1]), figure(signif(c(
      time_skua(sprintf("z ~ %s", case[1]), weigh), time_r(case[2]),
      time_skua("z += x", sprintf("y ~ %s", case[1]), y), time_r(case[3], y)
    ), 2)))
  }
  print_heading("The same for functions", c("function", "skua", "R"))
  for (case in function_cases) {
    times <- c(time_skua(sprintf("z += %s", case), weigh), time_r(case))
    print_row(sprintf("`%s`", case), figure(signif(times, 2)))
  }
  TRUE
}
