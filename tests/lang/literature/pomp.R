# Prints pomp's log-likelihood, and its standard error, for each model in this directory. The first
# three are pomp's own. Its argument is the directory of the series.
library(pomp)
set.seed(1)

series <- function(name) read.csv(file.path(commandArgs(TRUE), paste0(name, ".csv")))

model <- function(name, t0, states, rinit, rprocess, dmeasure, ...) {
  data <- series(name)
  pomp(data,
    times = names(data)[1], t0 = t0, statenames = states, rinit = Csnippet(rinit),
    rprocess = rprocess, dmeasure = Csnippet(dmeasure), params = c(unused = 0), ...
  )
}

flies <- blowflies1(sigma.y = 0.2)
flies@userdata$y.init[] <- 400

covariates <- series("dacca_covariates")
names(covariates) <- c("time", "pop", "dpopdt", paste0("seas_", 1:6))
covariates$trend <- covariates$time - 1916.08
cholera <- window(dacca(), end = 1901.01)
cholera@covar <- covariate_table(covariates, times = "time")

models <- list(
  blowflies = flies,
  ricker = ricker(),
  dacca = cholera,
  nutria = model(
    "nutria", 1, "x", "x = rnorm(0, 1);",
    discrete_time(Csnippet("x = rnorm(x + 0.15 - 0.12 * exp(0.1 * x), 0.47);")),
    "lik = Rf_dt((y - x) / 0.39, 4, 1) - log(0.39);"
  ),
  parus = model(
    "parus", 1959, "N", "N = 150;",
    euler(Csnippet("N += 0.8 * N * (1 - N / 200) * dt + 0.3 * N * rnorm(0, sqrt(dt));"), 1 / 52),
    "lik = dpois(count, N, 1);"
  ),
  consett = model(
    "consett", 0, c("S", "E", "I", "H"), "S = 1330; E = 0; I = 1; H = 0;",
    gillespie_hl(
      list("rate = 60 * (I + 0.5) / 38000 * S;", c(S = -1, E = 1, I = 0, H = 0)),
      list("rate = 0.8 * E;", c(S = 0, E = -1, I = 1, H = 0)),
      list("rate = 1.3 * I;", c(S = 0, E = 0, I = -1, H = 1))
    ),
    "lik = dnbinom_mu(cases, 3, 0.5 * H + 0.1, 1);",
    accumvars = "H"
  )
)

for (name in names(models)) {
  estimate <- logmeanexp(replicate(20, logLik(pfilter(models[[name]], Np = 5000))), se = TRUE)
  cat(sprintf("%s %.3f %.3f\n", name, estimate[1], estimate[2]))
}
