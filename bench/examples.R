# The time to a default fit of each example, with nothing compiled yet.

fit_example <- function(model, seed) {
  scratch <- tempfile()
  Sys.setenv(SKUA_CACHE = file.path(scratch, "cache"))
  on.exit(Sys.unsetenv("SKUA_CACHE"))
  on.exit(unlink(scratch, recursive = TRUE), add = TRUE)
  dir.create(scratch)
  fit <- function() {
    data <- sub("skua$", "csv", model)
    timed(skua("fit", model, data, "--seed", seed, "-o", file.path(scratch, "fit")))
  }
  elapsed <- system.time(run <- fit())[["elapsed"]]
  c(run$value[c("filter", "particles")], cpu = run$seconds, elapsed = elapsed)
}

bench_examples <- function(chosen, peers_for, settings) {
  print_heading(
    "Seconds to a default fit from a cold start",
    c("example", "filter", "particles", "CPU", "elapsed")
  )
  for (model in Sys.glob("examples/*/*.skua")) {
    fits <- lapply(settings$seeds, function(seed) fit_example(model, seed))
    middle <- function(field) figure(signif(median(vapply(fits, `[[`, 0, field)), 2))
    print_row(
      basename(dirname(model)), fits[[1]]$filter, middle("particles"), middle("cpu"),
      middle("elapsed")
    )
  }
  TRUE
}
