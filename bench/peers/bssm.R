# bssm's built-in models, each with its most efficient exact sampler: the Kalman filter, or MCMC on
# a Gaussian approximation corrected by importance weights from the psi-APF.

# bssm has no log-normal prior, and its R callbacks are slow. This gamma prior on sigma matches the
# log-normal to second order near the posterior mode, and weights correct the rest.
shape <- 1.636
rate <- 3.78

# The seabirds' state is centred because, with a fixed mu that is not 0, bssm 2.0.3 keeps the
# intercept mu * (1 - b) at its initial value while b moves.
build <- function(name, y, u) {
  if (name == "volatility") {
    return(bssm::svm(y + 0.0353103,
      mu = bssm::normal_prior(u[[1]], 0, 2), rho = bssm::uniform_prior(u[[2]], -1, 1),
      sd_ar = bssm::halfnormal_prior(u[[3]], 1)
    ))
  }
  b <- bssm::uniform_prior(u[[1]], -1, 1)
  sigma <- bssm::gamma_prior(exp(u[[2]]), shape, rate)
  if (name == "seabird_poisson") {
    return(bssm::ar1_ng(y, b, sigma, mu = 0, distribution = "poisson", u = rep(50, length(y))))
  }
  # The Gaussian sampler needs a prior on sd_y, so that gets a narrow one and no room to move.
  bssm::ar1_lg(y - log(50), b, sigma, mu = 0, sd_y = bssm::uniform_prior(0.3, 0.299, 0.301))
}

draws_of <- function(name, fit) {
  rows <- rep(seq_along(fit$counts), fit$counts)
  weights <- if (name == "seabird_lognormal") 1 else fit$weights[rows]
  if (name == "volatility") {
    return(structure(fit$theta[rows, c(3, 1, 2)], weights = weights))
  }
  l <- log(fit$theta[rows, 2])
  prior_ratio <- exp(-0.5 * (l - log(0.5))^2 - shape * l + rate * exp(l))
  structure(cbind(fit$theta[rows, 1], l), weights = weights * prior_ratio)
}

prepare <- function(workload) {
  name <- workload$name
  y <- observations(workload)$y
  list(
    filter = function(n) {
      model <- build(name, y, workload$point)
      if (name == "seabird_lognormal") {
        return(function() bssm::bootstrap_filter(model, n)$logLik)
      }
      function() logLik(model, n, method = "bsf")
    },
    sample = function(n, u, covariance) {
      run <- function(covariance, ...) {
        bssm::run_mcmc(build(name, y, u),
          iter = n, burnin = 0, end_adaptive_phase = TRUE, S = t(chol(covariance)),
          output_type = "theta", verbose = FALSE, ...
        )
      }
      fit <- switch(name,
        seabird_lognormal = run(rbind(cbind(covariance, 0), c(0, 0, 1e-20))),
        seabird_poisson = run(covariance, particles = 4),
        # local_approx = FALSE is quicker, but puts the mean of sigma at 0.190, where quadrature
        # gives 0.183.
        volatility = run(covariance[c(2, 3, 1), c(2, 3, 1)], particles = 10)
      )
      function() draws_of(name, fit)
    }
  )
}

models <- c("seabird_lognormal", "seabird_poisson", "volatility")
list(prepare = prepare, filter = models, fit = models, best = list(fit = models))
