# dust2 and monty, with the models in dust2/ written in C++.
options(monty.progress = FALSE, pkg.build_extra_flags = FALSE)

files <- c(
  seabird_lognormal = "autoregression", seabird_poisson = "autoregression",
  volatility = "autoregression", seitl = "seitl", sir = "sir"
)
# Tuned in advance.
particles <- c(seabird_lognormal = 64, seabird_poisson = 128, seitl = 64, sir = 32)

prepare <- function(workload) {
  file <- sprintf("bench/peers/dust2/%s.cpp", files[[workload$name]])
  model <- dust2::dust_compile(file, quiet = TRUE, debug = FALSE, cpp_std = "C++17")
  create <- function(n) dust2::dust_filter_create(model, 0, observations(workload), n_particles = n)
  variant <- match(workload$name, names(files)) - 1
  run <- dust2::dust_likelihood_run
  list(
    filter = function(n) {
      filter <- create(n)
      parameters <- list(u = unname(workload$to_u(workload$point)), variant = variant)
      function() run(filter, parameters)
    },
    sample = function(n, u, covariance) {
      filter <- create(particles[[workload$name]])
      # One density function costs less per iteration than a likelihood model plus a prior model.
      density <- function(u) {
        if (any(u <= workload$lower | u >= workload$upper)) {
          return(-Inf)
        }
        workload$log_prior(u) + run(filter, list(u = u, variant = variant))
      }
      target <- monty::monty_model(list(parameters = names(u), density = density))
      walk <- monty::monty_sampler_random_walk(covariance, boundaries = "ignore")
      fit <- monty::monty_sample(target, walk, n, initial = unname(u))
      function() t(apply(fit$pars[, , 1], 2, workload$from_u))
    }
  )
}

list(
  prepare = prepare, filter = names(files), fit = names(particles),
  best = list(filter = names(files), fit = c("seitl", "sir"))
)
