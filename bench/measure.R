# Timing, and running skua. All times are CPU seconds, those of child processes included.

timed <- function(expression) {
  cpu <- function() sum(proc.time()[-3])
  before <- cpu()
  force(expression)
  list(value = expression, seconds = cpu() - before)
}

# The n for which run(n) should take about `seconds`.
calibrate <- function(run, seconds, least = 1) {
  n <- least
  run(n) # the first call loads or compiles code
  while ((taken <- timed(run(n))$seconds) < max(0.05, seconds / 30)) n <- 3 * n
  max(least, round(n * seconds / taken))
}

# Runs a command of skua on one thread, and returns its JSON.
skua <- function(...) {
  messages <- tempfile()
  on.exit(unlink(messages))
  words <- unlist(lapply(list(...), format, scientific = FALSE, trim = TRUE, justify = "none"))
  output <- suppressWarnings(system2(
    Sys.getenv("SKUA", "build/skua"), shQuote(c(words, "--json", "--quiet")),
    stdout = TRUE, stderr = messages
  ))
  status <- attr(output, "status")
  if (!is.null(status)) {
    said <- paste(c(paste(words, collapse = " "), readLines(messages)), collapse = "\n")
    if (status == 3) warning(said, call. = FALSE) else stop(said, call. = FALSE)
  }
  jsonlite::fromJSON(output)
}

skua_inputs <- function(workload) {
  covariates <- if (!is.null(workload$covariates)) c("--covariates", workload$covariates)
  c(workload$model, workload$data, covariates, "--threads", "1")
}

figure <- function(x) {
  prettyNum(signif(x, 3), big.mark = ",", scientific = FALSE)
}

with_range <- function(x) {
  sprintf("%s (%s to %s)", figure(median(x)), figure(min(x)), figure(max(x)))
}

print_row <- function(...) {
  cat("|", paste(c(...), collapse = " | "), "|\n")
}

print_heading <- function(title, columns) {
  cat("\n", title, "\n\n", sep = "")
  print_row(columns)
  print_row(rep("---", length(columns)))
}
