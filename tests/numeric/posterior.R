# Makes posterior.txt for test_chain_summary.c:
#   Rscript tests/numeric/posterior.R >tests/numeric/posterior.txt
# A case is a line with the chain count, the length and the package posterior's statistics, and then
# a line for each chain with the parameters from which the test generates the same draws.
transforms <- c(identity = 0, heavy_tails = 1, floor = 2)

generator <- new.env()
generator$seed <- 1
draw_uniform <- function() {
  generator$seed <- (generator$seed * 48271) %% 2147483647
  generator$seed / 2147483647
}

# An autoregression with nearly normal innovations, which moves with probability `acceptance`.
generate_chain <- function(draw_count, autocorrelation, acceptance, scale, offset, transform) {
  state <- 0
  x <- numeric(draw_count)
  for (i in seq_len(draw_count)) {
    innovation <- -6
    for (k in 1:12) innovation <- innovation + draw_uniform()
    uniform <- draw_uniform()
    if (uniform < acceptance || i == 1) state <- autocorrelation * state + innovation
    value <- offset + scale * state
    ratio <- value / (uniform - 0.5)
    x[i] <- switch(transform + 1, value, ratio * ratio * ratio, floor(value))
  }
  x
}

define_case <- function(chain_count, draw_count, autocorrelation = 0, acceptance = 1, scale = 1,
                        offset = 0, transform = "identity") {
  transform <- rep(transforms[[transform]], chain_count)
  chains <- cbind(autocorrelation, acceptance, scale, offset, transform)
  list(draw_count = draw_count, chains = chains)
}

cases <- list(
  independent = define_case(4, 1000),
  odd_length = define_case(3, 1001, acceptance = 0.3),
  one_chain = define_case(1, 501, autocorrelation = 0.5),
  long = define_case(2, 20000, acceptance = 0.4),
  slow = define_case(4, 5000, autocorrelation = 0.999),
  antithetic = define_case(4, 1000, autocorrelation = -0.6),
  capped = define_case(4, 1000, autocorrelation = -0.95),
  apart = define_case(4, 2400, autocorrelation = 0.3, offset = c(-0.75, 0.25, 1.5, 0)),
  unequal_spread = define_case(2, 800, scale = c(1, 3)),
  one_stuck = define_case(4, 1500, acceptance = c(0.2, 0.2, 0.2, 0)),
  all_stuck = define_case(4, 100, scale = 0, offset = c(1, 2, 4, 8)),
  heavy_tails = define_case(4, 3000, transform = "heavy_tails"),
  narrow = define_case(4, 2000, autocorrelation = 0.5, scale = 1e-3, offset = 1e3),
  ties = define_case(4, 999, scale = 1.75, offset = 3.5, transform = "floor"),
  constant = define_case(4, 100, scale = 0, offset = 2.5),
  short = define_case(4, 9),
  shorter = define_case(2, 5)
)

print_row <- function(values) writeLines(paste(sprintf("%.17g", values), collapse = " "))
for (case in cases) {
  x <- apply(cbind(draw_count = case$draw_count, case$chains), 1, function(row) {
    do.call(generate_chain, as.list(row))
  })
  expected <- suppressWarnings(c(
    mean(x), sd(x), posterior::mcse_mean(x), quantile(x, c(0.025, 0.25, 0.5, 0.75, 0.975)),
    posterior::ess_bulk(x), posterior::ess_tail(x), posterior::rhat(x), posterior::ess_mean(x)
  ))
  expected[is.na(expected)] <- NaN
  print_row(c(ncol(x), nrow(x), expected))
  apply(case$chains, 1, print_row)
}
