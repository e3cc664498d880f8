test_that("set.seed fixes a fit", {
  draws <- function(seed) {
    set.seed(seed)
    fit_walk(ess = 400)$draws
  }
  expect_identical(draws(1), draws(1))
  expect_false(identical(draws(1), draws(2)))
})

test_that("one seed gives the command line's draws", {
  skip_if(Sys.getenv("SKUA_BUILD") == "", "the program's place is not known")
  files <- tempfile(c("model", "data", "fit"))
  writeLines(walk, files[1])
  writeLines(c("time,y", sprintf("%d,%.17g", series$time, series$y)), files[2])
  options <- c("--seed=5", "--filter=bootstrap", "--ess=400", "--quiet")
  program <- file.path(Sys.getenv("SKUA_BUILD"), "skua")
  system2(program, c("fit", shQuote(files[1:2]), "-o", shQuote(files[3]), options), stdout = FALSE)
  ours <- fit_walk(seed = 5, filter = "bootstrap", ess = 400)
  expect_identical(ours$draws, skua_read(files[3])$draws)
})

test_that("forked processes can fit", {
  first <- fit$draws
  fits <- parallel::mclapply(1:2, function(seed) fit_walk(seed = seed), mc.cores = 2)
  expect_identical(fits[[1]]$draws, first)
  expect_false(identical(fits[[2]]$draws, first))
})

test_that("a decimal comma changes nothing", {
  force(fit)
  old <- options(OutDec = ",")
  on.exit(options(old))
  on.exit(suppressWarnings(Sys.setlocale("LC_NUMERIC", "C")), add = TRUE)
  skip_if(suppressWarnings(Sys.setlocale("LC_NUMERIC", "de_DE.UTF-8")) == "", "no German locale")
  again <- fit_walk(seed = 1)
  expect_identical(again$draws, fit$draws)
  expect_identical(again$states, fit$states)
  expect_identical(summary(again), summary(fit))
  expect_equal(skua_loglik(walk, series, set = point)$loglik, exact_loglik(series$y))
})

test_that("progress is shown, and an interrupt leaves a fit that resumes", {
  directory <- tempfile()
  said <- character()
  outcome <- tryCatch(
    withCallingHandlers(
      skua_fit(walk, series, ess = 1e9, max_iterations = 1e9, output = directory, threads = 2),
      message = function(condition) {
        if (length(said) == 0) tools::pskill(Sys.getpid(), tools::SIGINT)
        said <<- c(said, conditionMessage(condition))
        invokeRestart("muffleMessage")
      }
    ),
    interrupt = function(condition) "interrupted"
  )
  expect_identical(outcome, "interrupted")
  expect_match(said[length(said)], "skua_resume")
  expect_true(skua_resume(directory, ess = 400, threads = 2, quiet = TRUE)$converged)
})
