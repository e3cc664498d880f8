# Prints the log-likelihoods that test_deterministic.c expects, by deSolve (r-cran-desolve).

solve_gap <- function(state, from, to, slope) {
  rates <- function(t, x, parameters) list(slope(x))
  deSolve::lsoda(state, c(from, to), rates, NULL, rtol = 1e-13, atol = 1e-12, maxsteps = 1e6)[2, -1]
}

epidemic <- function() {
  slope <- function(x) {
    infections <- 0.9 * x[3] / 10000 * x[1]
    c(-infections, infections - x[2] / 2, x[2] / 2 - x[3] / 3, x[2] / 2)
  }
  state <- c(9990, 0, 10, 0)
  total <- 0
  for (y in c(25, 130, NA, 1400, 1500, 620, 150)) {
    state <- solve_gap(c(state[1:3], 0), 0, 7, slope)
    total <- sum(total, dpois(y, 0.5 * state[4], log = TRUE), na.rm = TRUE)
  }
  total
}

kinetics <- function() {
  state <- c(100, 0)
  monomers <- numeric()
  for (t in seq(0, 8.5, 0.5)) {
    state <- solve_gap(state, t, t + 0.5, function(x) {
      binding <- 2 * x[1]^2 - 300 * x[2]
      c(20 * (1 + sin(t)) - 2 * binding, binding - 0.3 * x[2])
    })
    monomers <- c(monomers, state[1])
  }
  sum(dnorm(c(55, 60, 57, 54), monomers[2 * c(1, 2.5, 4, 9)], 2, log = TRUE))
}

cat(sprintf("EPIDEMIC_LOGLIK = %.12f, KINETICS_LOGLIK = %.12f\n", epidemic(), kinetics()))
