# pomp, with the models in pomp_snippets.R written in C.
source("bench/peers/pomp_snippets.R", local = TRUE)
RNGkind(normal.kind = "Kinderman-Ramage") # cheaper than R's default, inversion

# Tuned in advance.
particles <- c(seabird_lognormal = 256, seabird_poisson = 256, seitl = 128, sir = 64)

prepare <- function(workload) {
  code <- snippets[[workload$name]]
  density <- function(text) pomp::Csnippet(paste(text, "if (!give_log) lik = exp(lik);"))
  covariates <- if (!is.null(workload$covariates)) {
    pomp::covariate_table(read.csv(workload$covariates), times = "time")
  }
  step <- pomp::Csnippet(code$step)
  model <- pomp::pomp(observations(workload),
    times = "time", t0 = code$t0, params = workload$point, covar = covariates,
    rinit = pomp::Csnippet(code$initial), dmeasure = density(code$observe),
    rprocess = if (is.null(code$dt)) pomp::discrete_time(step) else pomp::euler(step, code$dt),
    dprior = if (!is.null(code$prior)) density(code$prior),
    statenames = code$states, accumvars = code$counters, paramnames = names(workload$point)
  )
  pomp::pompLoad(model) # keeps the shared object loaded between calls
  list(
    filter = function(n) function() pomp::logLik(pomp::pfilter(model, Np = n)),
    sample = function(n, u, covariance) {
      root <- chol(covariance)
      walk <- function(theta, ...) {
        workload$from_u(workload$to_u(theta) + drop(rnorm(length(u)) %*% root))
      }
      fit <- pomp::pmcmc(model,
        params = workload$from_u(u), Nmcmc = n, Np = particles[[workload$name]], proposal = walk
      )
      function() as.matrix(pomp::traces(fit))[-1, names(u)]
    }
  )
}

list(
  prepare = prepare, filter = names(snippets), fit = names(particles),
  best = list(filter = "london_measles")
)
