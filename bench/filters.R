# The bootstrap filter at one point, resampling at every row, as the peers do.

skua_filter <- function(workload) {
  point <- paste(sprintf("%s=%.17g", names(workload$point), workload$point), collapse = ",")
  function(runs, seed) {
    result <- skua(
      "loglik", skua_inputs(workload), "--set", point, "--filter", "bootstrap",
      "--particles", workload$particles, "--resample-below", 1, "--runs", runs, "--seed", seed
    )
    list(value = as.numeric(result$values), seconds = result$seconds)
  }
}

peer_filter <- function(peer, workload) {
  once <- peer$filter(workload$particles)
  function(runs, seed) {
    set.seed(seed)
    timed(vapply(seq_len(runs), function(run) once(), 0))
  }
}

# A log-likelihood is biased low by about half its variance, which differs between resamplers.
logliks_agree <- function(ours, theirs) {
  spread <- max(sd(ours), sd(theirs), na.rm = TRUE)
  allowed <- 4.5 * spread * sqrt(1 / length(ours) + 1 / length(theirs))
  bias <- if (length(theirs) > 30) abs(var(ours) - var(theirs)) / 2 else 0
  abs(mean(ours) - mean(theirs)) <= allowed + bias
}

# Prints a row for each peer, and returns whether all agree with skua.
compare_filters <- function(workload, peers, settings) {
  filters <- c(list(skua = skua_filter(workload)), lapply(peers, peer_filter, workload))
  runs <- lapply(filters, function(f) calibrate(function(n) f(n, 0), settings$seconds / 20))
  runs$skua <- max(runs$skua, 4)
  # Each seed times all in turn, so that a change in the machine's load touches them alike.
  rounds <- lapply(settings$seeds, function(seed) Map(function(f, n) f(n, seed), filters, runs))
  ms <- function(who) vapply(rounds, function(r) 1e3 * r[[who]]$seconds / runs[[who]], 0)
  values <- function(who) unlist(lapply(rounds, function(r) r[[who]]$value))
  if (!length(peers)) print_row(workload$name, figure(median(ms("skua"))), rep("", 5))
  all(vapply(names(peers), function(who) {
    agree <- logliks_agree(values("skua"), values(who))
    print_row(
      workload$name, figure(median(ms("skua"))), who, figure(median(ms(who))),
      with_range(ms(who) / ms("skua")),
      sprintf("%.2f, %.2f", mean(values("skua")), mean(values(who))), if (agree) "yes" else "NO"
    )
    agree
  }, TRUE))
}

bench_filters <- function(chosen, peers_for, settings) {
  print_heading(
    "Milliseconds per bootstrap filter",
    c("model", "skua", "peer", "peer's", "ratio (range)", "mean log-likelihoods", "agree")
  )
  all(vapply(chosen, function(w) compare_filters(w, peers_for(w, "filter"), settings), TRUE))
}
