test_that("a fit agrees with the exact posterior", {
  grid <- skua_grid(walk, series, quiet = TRUE)
  table <- summary(fit)
  expect_true(fit$converged)
  for (name in names(point)) {
    expect_lt(abs(table[name, "mean"] - grid$parameters[[name]]$mean), 4 * table[name, "mcse"])
    expect_equal(mean(fit$draws[, , name]), table[name, "mean"], tolerance = 1e-4)
  }
  expect_output(print(fit), "sigma")
})

test_that("a fit can be read and extended", {
  short <- fit_walk(seed = 2, ess = 400)
  expect_identical(skua_read(short$directory)$draws, short$draws)
  longer <- skua_resume(short, ess = 3000, threads = 2, quiet = TRUE)
  expect_gt(nrow(longer$draws), nrow(short$draws))
  expect_identical(longer$draws[seq_len(nrow(short$draws)), , ], short$draws)
})

test_that("an earlier fit is not replaced unasked", {
  expect_error(fit_walk(output = fit$directory), "force", class = "skua_error")
})

test_that("a fit that cannot be trusted warns, and a proposal may be a matrix", {
  warnings <- character()
  stuck <- withCallingHandlers(
    fit_walk(seed = 1, proposal = diag(1e-10, 2), iterations = 200, warmup = 0),
    skua_warning = function(condition) {
      warnings <<- c(warnings, conditionMessage(condition))
      invokeRestart("muffleWarning")
    }
  )
  expect_false(stuck$converged)
  expect_gt(length(warnings), 0)
  expect_identical(warnings, stuck$warnings)
  expect_lt(diff(range(stuck$draws[, 1, "drift"])), 1e-2)
})

test_that("forecasts follow the data", {
  future <- predict(fit, ahead = 3, seed = 1, threads = 2)
  expect_equal(sort(unique(future$time)), 21:23)
  expect_lt(abs(mean(future$x[future$time == 21]) - series$y[20]), 1)
  expect_equal(nrow(predict(fit, ahead = 3, draws = 50, threads = 2)), 150)
  expect_s3_class(predict(fit, checks = TRUE, threads = 2), "data.frame")
})

test_that("fits are compared and reported", {
  wrong <- fit_walk(seed = 1, set = c(drift = -2))
  table <- skua_compare(fit, wrong$directory, threads = 2, quiet = TRUE)$fits
  expect_gt(table$log_evidence[1], table$log_evidence[2] + 5)
  page <- skua_report(fit, wrong, threads = 2, browse = FALSE, quiet = TRUE)
  expect_match(readLines(page, 1), "html", ignore.case = TRUE)
})

test_that("posterior and coda take a fit", {
  skip_if_not_installed("posterior")
  skip_if_not_installed("coda")
  draws <- posterior::as_draws_df(fit)
  expect_identical(draws$sigma[draws$.chain == 2], fit$draws[, 2, "sigma"])
  expect_identical(c(coda::as.mcmc.list(fit)[[3]][, "drift"]), fit$draws[, 3, "drift"])
})

test_that("plot and bayesplot draw a fit", {
  skip_if_not_installed("bayesplot")
  expect_equal(ggplot2::layer_data(plot(fit, "states"), 3)$y, fit$states$q50)
  expect_equal(ggplot2::layer_data(plot(fit, "trace", "sigma"))$y, c(fit$draws[, , "sigma"]))
  expect_equal(nlevels(ggplot2::layer_data(plot(fit))$PANEL), 2)
  expect_error(plot(fit, variables = "tau"), "sigma", class = "skua_error_argument")
  trace <- bayesplot::mcmc_trace(fit, pars = "sigma")
  expect_equal(ggplot2::layer_data(trace)$y, c(fit$draws[, , "sigma"]))
})

test_that("rstan reads the chain files", {
  skip_if_not_installed("rstan")
  # The files hold no timings, so that a seed fixes every byte of them.
  stan <- withCallingHandlers(
    rstan::read_stan_csv(file.path(fit$directory, sprintf("chain-%d.csv", 1:4))),
    warning = function(w) if (grepl("Elapsed Time", w$message)) invokeRestart("muffleWarning")
  )
  expect_equal(c(rstan::extract(stan, permuted = FALSE)[, , "sigma"]), c(fit$draws[, , "sigma"]))
})

test_that("warnings have codes, and advice is in R's syntax", {
  conditions <- list()
  fit <- withCallingHandlers(
    skua_fit(walk, series, ess = 1e9, max_time = 0.01, no_report = TRUE, quiet = TRUE),
    skua_warning = function(condition) {
      conditions[[condition$code]] <<- conditionMessage(condition)
      invokeRestart("muffleWarning")
    }
  )
  expect_match(conditions[["max-time"]], "`max_time` ran out. To go on: skua_resume(", fixed = TRUE)
  expect_true(conditions[["max-time"]] %in% fit$warnings)
  expect_error(skua_check(walk, series, max_time = 30), "not take `max_time`")
})
