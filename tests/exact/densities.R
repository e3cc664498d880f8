# Makes densities.txt for test_densities.c, which lists the distributions in this order:
#   Rscript tests/exact/densities.R >tests/exact/densities.txt
# Its columns are the distribution's index from 1, y, three arguments and the log density.

beta_binomial <- function(y, n, a, b) lchoose(n, y) + lbeta(y + a, n - y + b) - lbeta(a, b)

# The log of the mass between two bounds, from the tail in which it keeps its digits.
log_mass <- function(cdf, lower, upper) {
  left <- cdf(lower) < 0.5
  ends <- sort(cdf(c(lower, upper), lower.tail = left, log.p = TRUE))
  ends[2] + log(-expm1(ends[1] - ends[2]))
}

rounded_normal <- function(y, a, b, c) {
  log_mass(function(q, ...) pnorm(q, a, b, ...), if (y == 0) -Inf else y - 0.5, y + 0.5)
}

truncated <- function(density, cdf, arguments) {
  function(y, a, b, c) {
    mass <- log_mass(function(q, ...) do.call(cdf, c(list(q), arguments(a), list(...))), b, c)
    do.call(density, c(list(y), arguments(a), log = TRUE)) - mass
  }
}

scaled_t <- function(y, df, log) dt(y / 2, df, log = log) - log(2)
scaled_t_cdf <- function(q, df, ...) pt(q / 2, df, ...)

# Each distribution is its density and then its cases, as c(y, a, b, c).
distributions <- list(
  list(function(y, a, b, c) dnorm(y, a, b, TRUE), c(1, 0.3, 2), c(1e3, 0, 1), c(0, 0, 1e-150)),
  list(function(y, a, b, c) dlnorm(y, a, b, TRUE), c(2, 0.3, 0.5), c(1e-200, 1, 3)),
  list(
    function(y, a, b, c) dt((y - b) / c, a, log = TRUE) - log(c),
    c(1, 3, 0.2, 2), c(1e12, 0.5, 0, 1), c(2, 1e10, 0, 1)
  ),
  list(function(y, a, b, c) dcauchy(y, a, b, TRUE), c(1, 3, 0.5), c(-1e100, 0, 1)),
  list(function(y, a, b, c) dunif(y, a, b, TRUE), c(1, -2, 3), c(-2, -2, 3), c(3, -2, 3)),
  list(
    function(y, a, b, c) dbeta(y, a, b, log = TRUE),
    c(0.3, 2, 5), c(1e-12, 0.01, 0.01), c(0, 1, 3), c(1, 2, 1), c(0.4001, 4e6, 6e6)
  ),
  list(function(y, a, b, c) dexp(y, a, TRUE), c(2, 0.7), c(0, 3)),
  list(
    function(y, a, b, c) dgamma(y, a, rate = b, log = TRUE),
    c(2, 3, 1.5), c(1e-200, 0.001, 2), c(0, 1, 2), c(1.0001, 1e8, 1e8)
  ),
  list(function(y, a, b, c) dgamma(y, a, scale = b, log = TRUE), c(2, 3, 1.5), c(900, 0.5, 0.1)),
  list(
    function(y, a, b, c) dpois(y, a, TRUE),
    c(3, 2.5), c(0, 0), c(0, 800), c(1, 1e-300), c(170, 150), c(1e4, 3), c(5e9, 5.0001e9)
  ),
  list(function(y, a, b, c) dbinom(y, 1, a, TRUE), c(1, 0.3), c(0, 0.3), c(0, 0), c(1, 1)),
  list(
    function(y, a, b, c) dbinom(y, a, b, TRUE),
    c(3, 10, 0.4), c(0, 0, 0.4), c(0, 0, 1), c(0, 7, 0), c(7, 7, 1), c(2, 1e12, 1e-12),
    c(3e9, 1e10, 0.30001)
  ),
  list(beta_binomial, c(3, 10, 2, 5), c(0, 0, 1, 1), c(10, 10, 0.01, 0.01), c(400, 1000, 2e4, 3e4)),
  list(
    function(y, a, b, c) dnbinom(y, size = b, mu = a, log = TRUE),
    c(3, 2.5, 4), c(0, 0, 4), c(0, 50, 0.001), c(1e5, 2, 0.5), c(12, 10, 1e6), c(5e9, 4e9, 20)
  ),
  list(rounded_normal, c(3, 2.2, 1.5), c(0, 2.2, 1.5), c(0, 90, 2), c(90, 1, 2), c(5, 4, 1e5)),
  list(truncated(dnorm, pnorm, list), c(1, 0.3, 0, 2), c(40.1, 0, 40, 1e300), c(-41, 0, -50, -40)),
  list(truncated(dlnorm, plnorm, list), c(1, 0.3, 0.5, 2), c(1, 0.3, -1, 2)),
  list(truncated(scaled_t, scaled_t_cdf, list), c(1, 3, 0, 5), c(200, 4, 100, 1e300)),
  list(truncated(dcauchy, pcauchy, list), c(1, 0.5, 0, 1e300), c(2e6, 0, 1e6, 3e6)),
  list(truncated(dunif, punif, function(a) list(0, a)), c(1, 4, 0.5, 9)),
  list(truncated(dbeta, pbeta, function(a) list(a, 2)), c(0.3, 3, 0.2, 0.6), c(0.01, 40, 0, 0.02)),
  list(truncated(dexp, pexp, list), c(1, 2, 0.5, 3), c(501, 2, 500, 1e300)),
  list(
    truncated(dgamma, pgamma, function(a) list(shape = a, scale = 2)),
    c(1, 3, 0.5, 4), c(101, 3, 100, 1e300), c(0.5, 0.001, 0.1, 1)
  )
)

for (index in seq_along(distributions)) {
  for (case in distributions[[index]][-1]) {
    values <- c(case, 0, 0)[1:4]
    log_density <- do.call(distributions[[index]][[1]], as.list(values))
    cat(index, sprintf("%.17g", c(values, log_density)), fill = 1000)
  }
}
