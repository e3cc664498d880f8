# Effective draws per CPU second: the smallest bulk ESS over the parameters, by the R package
# posterior. skua is charged for its whole process. A peer starts at the posterior mean, with a
# random walk scaled to the posterior's covariance, and is charged for its iterations alone.

read_chain <- function(file, parameters) {
  start <- readLines(file, 1000)
  header <- which(!startsWith(start, "#"))[1]
  columns <- strsplit(start[header], ",")[[1]]
  column_types <- lapply(setNames(columns %in% parameters, columns), function(keep) if (keep) 0)
  table <- scan(file, column_types, sep = ",", skip = header, comment.char = "#", quiet = TRUE)
  do.call(cbind, table[parameters])
}

# Weighted draws are worth the chain's ESS times Kish's efficiency of the weights.
summarise <- function(chains, seconds, weights = NULL) {
  draws <- do.call(rbind, chains)
  if (is.null(weights)) weights <- rep(1, nrow(draws))
  ess <- apply(draws, 2, function(x) posterior::ess_bulk(matrix(x, ncol = length(chains))))
  ess <- ess * mean(weights)^2 / mean(weights^2)
  moments <- cov.wt(draws, weights)
  list(
    rate = min(ess) / seconds, seconds = seconds, mean = moments$center,
    variance_of_mean = diag(moments$cov) / ess,
    sample = draws[round(seq(1, nrow(draws), length.out = 5000)), ]
  )
}

skua_fit <- function(workload, ess, seed) {
  directory <- tempfile()
  on.exit(unlink(directory, recursive = TRUE))
  run <- timed(skua("fit", skua_inputs(workload), "--ess", ess, "--seed", seed, "-o", directory))
  files <- list.files(directory, "^chain-[0-9]+[.]csv$", full.names = TRUE)
  summarise(lapply(files, read_chain, names(workload$point)), run$seconds)
}

peer_fit <- function(peer, workload, sample, seconds, seed) {
  set.seed(seed)
  u <- t(apply(sample, 1, workload$to_u))
  run <- function(n) peer$sample(n, colMeans(u), 2.38^2 / ncol(u) * cov(u))
  iterations <- max(calibrate(run, seconds, least = 3), 1000) # or the ESS would mean little
  fit <- timed(run(iterations))
  draws <- fit$value()
  summarise(list(draws), fit$seconds, attr(draws, "weights"))
}

means_agree <- function(ours, theirs) {
  total <- function(fits, field) Reduce(`+`, lapply(fits, `[[`, field))
  variance <- total(ours, "variance_of_mean") + total(theirs, "variance_of_mean")
  all(abs(total(ours, "mean") - total(theirs, "mean")) <= 4.5 * sqrt(variance))
}

# Prints a row for each peer, and returns whether all agree with skua.
compare_fits <- function(workload, peers, settings) {
  skua("fit", skua_inputs(workload), "--ess", 100, "--seed", 0, "-o", tempfile()) # compiles
  rounds <- lapply(settings$seeds, function(seed) {
    ours <- skua_fit(workload, round(workload$ess * settings$seconds), seed)
    seconds <- workload$peer_time_ratio * settings$seconds
    c(list(skua = ours), lapply(peers, peer_fit, workload, ours$sample, seconds, seed))
  })
  fits <- function(who) lapply(rounds, `[[`, who)
  each <- function(who, field) vapply(fits(who), `[[`, 0, field)
  ours <- c(workload$name, figure(median(each("skua", "rate"))))
  seconds <- figure(median(each("skua", "seconds")))
  if (!length(peers)) print_row(ours, seconds, rep("", 4))
  all(vapply(names(peers), function(who) {
    agree <- means_agree(fits("skua"), fits(who))
    print_row(
      ours, seconds, who, figure(median(each(who, "rate"))),
      with_range(each("skua", "rate") / each(who, "rate")), if (agree) "yes" else "NO"
    )
    agree
  }, TRUE))
}

bench_fits <- function(chosen, peers_for, settings) {
  print_heading(
    "Effective draws per CPU second",
    c("model", "skua", "seconds per fit", "peer", "peer's", "ratio (range)", "agree")
  )
  fitted <- Filter(function(w) !is.null(w$ess), chosen)
  all(vapply(fitted, function(w) compare_fits(w, peers_for(w, "fit"), settings), TRUE))
}
