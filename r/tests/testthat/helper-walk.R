# A random walk seen through noise, whose likelihood is a multivariate normal density.
walk <- "
  param sigma ~ exponential(1)
  param drift ~ normal(0, 1)
  initial { x ~ normal(0, 1) }
  step    { x ~ normal(x + drift, sigma) }
  observe { y ~ normal(x, 0.5) }
"
series <- data.frame(time = 1:20, y = sin(1:20) + (1:20) / 7)
point <- c(sigma = 0.75, drift = 0.1)

exact_loglik <- function(y, sigma = point[["sigma"]], drift = point[["drift"]]) {
  steps <- which(!is.na(y)) - 1
  covariance <- 1 + sigma^2 * outer(steps, steps, pmin) + diag(0.25, length(steps))
  error <- y[!is.na(y)] - drift * steps
  -(c(determinant(2 * pi * covariance)$modulus) + sum(error * solve(covariance, error))) / 2
}

fit_walk <- function(...) skua_fit(walk, series, ..., threads = 2, quiet = TRUE)

delayedAssign("fit", fit_walk(seed = 1))
