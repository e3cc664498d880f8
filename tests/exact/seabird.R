# Reruns the experiments of Tidy Ecology's "Particle MCMC for state space models" (2026) through
# the command line, and prints each figure beside the published one. Usage: seabird.R SKUA
#
# A published figure is one Monte Carlo result. So each experiment is repeated at the published
# size, and agrees if that figure lies in the repeats' 99.9% prediction interval.

skua_path <- normalizePath(commandArgs(TRUE)[1])
script <- sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE))
example <- file.path(dirname(script), "..", "..", "examples", "seabird")
invisible(file.copy(file.path(example, c("seabird.skua", "seabird.csv")), tempdir()))
setwd(tempdir())
counts <- "seabird.skua"
logs <- "logs.skua"
writeLines(sub("^observe .*", "observe { log_count ~ normal(x, 0.3) }", readLines(counts)), logs)
log_count <- read.csv("seabird.csv")$log_count
repeats <- 10
t_limit <- qt(0.9995, repeats - 1)
chain_length <- 9000
set.seed(1)

skua <- function(command, model, ...) {
  arguments <- shQuote(c(command, model, "seabird.csv", "--json", "--quiet", "--threads", 1, ...))
  # Status 3 is expected: some of these chains are meant to be wrong or stuck.
  output <- suppressWarnings(system2(skua_path, arguments, stdout = TRUE, stderr = "errors"))
  if (!is.null(attr(output, "status")) && attr(output, "status") != 3) stop(readLines("errors"))
  jsonlite::fromJSON(output)
}
seed <- function() c("--seed", sample.int(1e9, 1))
multinomial <- c("--filter", "bootstrap", "--resampling", "multinomial", "--resample-below", 1)

verdicts <- logical()
heading <- function(text) {
  cat(sprintf("\n%-48s %11s %11s %9s\n", text, "published", "skua", "sd"))
}
line <- function(name, published, ours, repeat_sd, agrees) {
  verdicts[[length(verdicts) + 1]] <<- agrees
  rounded <- if (is.na(repeat_sd)) round(ours, 7) else signif(ours, 4)
  shown <- vapply(list(published, rounded, signif(repeat_sd, 2)), format, "", digits = 9)
  shown[shown == "NA"] <- ""
  verdict <- if (agrees) "ok" else "DISAGREES"
  cat(sprintf("  %-46s %11s %11s %9s  %s\n", name, shown[1], shown[2], shown[3], verdict))
}
could_give <- function(results, published) {
  abs(published - mean(results)) <= t_limit * sd(results) * sqrt(1 + 1 / repeats)
}
compare <- function(name, published, results) {
  line(name, published, mean(results), sd(results), could_give(results, published))
}
standard_error <- function(results) sd(results) / sqrt(length(results))

# The likelihood ----------------------------------------------------------------------------------

posterior <- skua("grid", logs)
exact <- posterior$parameters
centre <- function(b, log_sigma) c("--set", sprintf("b=%.9f,log_sigma=%.9f", b, log_sigma))
at_mean <- centre(round(exact$b$mean, 4), round(exact$log_sigma$mean, 4))
exact_loglik <- skua("loglik", logs, at_mean)$exact

# A column for each repeat.
logliks <- function(model, point, particles, runs) {
  settings <- c(multinomial, "--particles", particles, "--runs", runs * repeats)
  matrix(skua("loglik", model, point, settings, seed())$values, runs)
}

heading("The estimate, 4,000 runs of 50 particles")
line("exact log-likelihood", -31.1035133, exact_loglik, NA, abs(exact_loglik + 31.1035133) < 1e-7)
errors <- logliks(logs, at_mean, 50, 4000) - exact_loglik
compare("mean of estimate / likelihood", 0.991, colMeans(exp(errors)))
compare("mean of the log error", -0.738, colMeans(errors))
compare("sd of the log error", 1.255, apply(errors, 2, sd))
compare("fraction below the likelihood", 0.718, colMeans(errors < 0))

# The number of runs behind the other figures is not known, and is taken to be this.
few_runs <- 200

mean_of_log_weights <- function(particles, b, sigma) {
  x <- rnorm(particles, 0, sigma / sqrt(1 - b^2))
  total <- 0
  for (y in log_count - log(50)) {
    log_weight <- dnorm(y, x, 0.3, log = TRUE)
    total <- total + mean(log_weight)
    parents <- sample.int(particles, replace = TRUE, prob = exp(log_weight))
    x <- rnorm(particles, b * x[parents], sigma)
  }
  total
}

heading("The mistake of averaging log weights (in R)")
for (case in list(c(50, -36.2), c(500, -35.9))) {
  sigma <- exp(exact$log_sigma$mean)
  wrong <- replicate(few_runs, mean_of_log_weights(case[1], exact$b$mean, sigma))
  repeat_sd <- sd(wrong) * sqrt(2 / few_runs)
  error <- mean(wrong) - exact_loglik
  agrees <- abs(error - case[2]) <= 4 * repeat_sd + 0.05
  line(sprintf("log error, N = %d", case[1]), case[2], error, repeat_sd, agrees)
}

heading("The sd of the log-likelihood")
for (case in list(c(10, 2.95), c(50, 1.26), c(100, 0.84), c(250, 0.55))) {
  sds <- apply(logliks(logs, at_mean, case[1], few_runs), 2, sd)
  compare(sprintf("log counts, N = %d", case[1]), case[2], sds)
}
counts_mean <- centre(0.7265, -1.2275)
for (case in list(c(50, 1.80), c(100, 1.29), c(250, 0.77))) {
  sds <- apply(logliks(counts, counts_mean, case[1], few_runs), 2, sd)
  compare(sprintf("Poisson counts, N = %d", case[1]), case[2], sds)
}
chosen <- skua("tune", counts, counts_mean, multinomial, "--target-sd", 1.2, seed())$particles
line("particles for an sd of at most 1.2", 250, chosen, NA, chosen == 250)

# The chains --------------------------------------------------------------------------------------

sds <- c(exact$b$sd, exact$log_sigma$sd)
walk <- 2.38^2 / 2 * posterior$correlation * outer(sds, sds)
write.table(walk, "walk.csv", sep = ",", row.names = FALSE, col.names = FALSE)

chains <- function(particles, ...) {
  filter <- if (particles) c(multinomial, "--particles", particles) else c("--filter", "kalman")
  settings <- c(
    filter, "--proposal", "walk.csv", "--chains", 1, "--iterations", chain_length, "--warmup", 1000,
    "--paths", 0, "--no-report", "--force", "-o", "fit", ...
  )
  do.call(rbind, lapply(seq_len(repeats), function(i) {
    fit <- skua("fit", logs, settings, sub("--set", "--init", at_mean), seed())
    b <- fit$parameters$b
    ess <- min(b$ess_bulk, fit$parameters$log_sigma$ess_bulk)
    data.frame(acceptance = fit$acceptance, ess = ess, mean = b$mean, sd = b$sd / exact$b$sd)
  }))
}

# The ESS of a sticky chain varies by factors, so it is compared in logs.
compare_ratio <- function(name, published, results) {
  line(name, published, median(results), sd(results), could_give(log(results), log(published)))
}

# Against the exact posterior, all the repeats together must be within their standard error.
compare_posterior <- function(name, fits, distorted = FALSE) {
  squares <- fits$sd^2 + ((fits$mean - exact$b$mean) / exact$b$sd)^2
  close <- abs(mean(fits$mean) - exact$b$mean) <= t_limit * standard_error(fits$mean)
  as_wide <- abs(mean(squares) - 1) <= t_limit * standard_error(squares)
  label <- sprintf("%s: mean of b (exactly %.4f)", name, exact$b$mean)
  line(label, NA, mean(fits$mean), sd(fits$mean), close != distorted)
  line(paste0(name, ": sd of b / exact sd"), NA, mean(fits$sd), sd(fits$sd), as_wide != distorted)
}

heading("A random walk of 9,000 draws, estimate kept")
published <- data.frame(
  particles = c(0, 10, 50, 250), acceptance = c(0.351, 0.027, 0.200, 0.302),
  ess = c(1119, 8, 500, 770), per_million = c(NA, 9.5, 18.5, 5.7)
)
for (case in split(published, published$particles)) {
  fits <- chains(case$particles)
  name <- if (case$particles) sprintf("N = %d", case$particles) else "Kalman"
  compare(paste0(name, ": acceptance"), case$acceptance, fits$acceptance)
  compare_ratio(paste0(name, ": smallest ESS"), case$ess, fits$ess)
  if (case$particles) {
    millions <- case$particles * length(log_count) * chain_length / 1e6
    compare_ratio(paste0(name, ": ESS per million moves"), case$per_million, fits$ess / millions)
  }
  compare_posterior(name, fits)
}

heading("The same walk, estimate refreshed")
for (case in list(c(10, 0.526, 1.85), c(50, 0.599, 1.26))) {
  fits <- chains(case[1], "--inexact-refresh")
  compare(sprintf("N = %d: mean of b", case[1]), case[2], fits$mean)
  compare(sprintf("N = %d: sd of b / exact sd", case[1]), case[3], fits$sd)
}

# The control: no particles, only the exact likelihood and noise of constant sd -------------------

log_posterior <- function(b, log_sigma) {
  inside <- abs(b) < 1
  b[!inside] <- 0
  noise <- exp(2 * log_sigma)
  level <- 0
  variance <- noise / (1 - b^2)
  total <- dnorm(log_sigma, log(0.5), 1, log = TRUE) + log(inside)
  for (y in log_count - log(50)) {
    innovation_var <- variance + 0.3^2
    total <- total - (log(innovation_var) + (y - level)^2 / innovation_var) / 2
    level <- b * (level + variance / innovation_var * (y - level))
    variance <- b^2 * variance * 0.3^2 / innovation_var + noise
  }
  total
}

noisy_chains <- function(refresh, noise_sd = 1.255) {
  noise <- function() rnorm(repeats, -noise_sd^2 / 2, noise_sd)
  point <- matrix(c(exact$b$mean, exact$log_sigma$mean), repeats, 2, byrow = TRUE)
  density <- log_posterior(point[, 1], point[, 2])
  error <- noise()
  root <- chol(walk)
  b <- matrix(0, chain_length, repeats)
  for (i in seq_len(chain_length)) {
    if (refresh) error <- noise()
    proposal <- point + matrix(rnorm(2 * repeats), repeats) %*% root
    new_density <- log_posterior(proposal[, 1], proposal[, 2])
    new_error <- noise()
    moves <- log(runif(repeats)) < new_density + new_error - density - error
    point[moves, ] <- proposal[moves, ]
    density[moves] <- new_density[moves]
    error[moves] <- new_error[moves]
    b[i, ] <- point[, 1]
  }
  data.frame(mean = colMeans(b), sd = apply(b, 2, sd) / exact$b$sd)
}

heading("Exact likelihood plus normal noise (in R)")
compare_posterior("kept", noisy_chains(refresh = FALSE))
compare_posterior("refreshed, so wrong", noisy_chains(refresh = TRUE), distorted = TRUE)

cat(sprintf("\n%d of %d figures are as they should be.\n", sum(verdicts), length(verdicts)))
quit(status = as.integer(!all(verdicts)))
