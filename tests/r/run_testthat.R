# run_testthat.R DIRECTORY OUTPUT: runs the package's tests, and writes a row of CSV for each.
arguments <- commandArgs(TRUE)
results <- as.data.frame(testthat::test_dir(
  arguments[1], package = "skua", load_package = "installed",
  reporter = "check", stop_on_failure = FALSE
))
results$failed <- results$failed > 0 | results$error | results$warning > 0
write.csv(results[c("file", "test", "failed", "skipped")], arguments[2], row.names = FALSE)
