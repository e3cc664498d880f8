test_that("a model may be text, lines, a file or a loaded model", {
  file <- tempfile(fileext = ".skua")
  writeLines(walk, file)
  for (model in list(walk, readLines(file), file, skua_model(walk))) {
    expect_equal(skua_loglik(model, series, set = point)$loglik, exact_loglik(series$y))
  }
})

test_that("dates, factors, text and NA in a data frame arrive as they are", {
  y <- replace(series$y, c(3, 11), NA)
  dates <- as.Date("2020-01-06") + 7 * (0:19)
  weekly <- paste("time weeks since 2020-01-06", walk)
  for (time in list(dates, factor(dates), as.POSIXct(format(dates), tz = "Asia/Tokyo"))) {
    data <- data.frame(time, site = factor("a, \"b\"\nc"), y, ok = TRUE)
    expect_equal(skua_loglik(weekly, data, set = point)$loglik, exact_loglik(y), tolerance = 1e-12)
  }
  expect_equal(skua_simulate(weekly, times = dates, set = point)$time, dates)
})

test_that("a factor gives its labels and not its codes", {
  data <- data.frame(time = 1:3, y = factor(c(30, 10, 20)))
  expect_equal(skua_loglik(walk, data, set = point)$loglik, exact_loglik(c(30, 10, 20)))
})

test_that("arrays are set by lists, and observed from matrix columns", {
  model <- "
    param b[1..2] ~ normal(0, 1)
    covariate z
    initial { x = 0 }
    step { x = x }
    observe { for k in 1..2 { y[k] ~ normal(x + b[k] * z, 1) } }
  "
  data <- data.frame(time = 1:3)
  data$y <- matrix(1:6, 3)
  z <- data.frame(time = 1:3, z = c(2, 3, 5))
  expect_equal(
    skua_loglik(model, data, set = list(b = c(0.5, 2)), covariates = z)$loglik,
    sum(dnorm(data$y, outer(z$z, c(0.5, 2)), log = TRUE))
  )
})

test_that("a loaded model forgets one call's options and survives saving", {
  model <- skua_model(walk, series)
  noisy <- skua_loglik(model, set = point, filter = "bootstrap", particles = 50, runs = 7)
  expect_length(noisy$values, 7)
  expect_equal(skua_loglik(model, set = point)$filter, "kalman")
  copy <- unserialize(serialize(model, NULL))
  expect_equal(skua_loglik(copy, set = point)$loglik, exact_loglik(series$y))
})

test_that("a likelihood of zero is -Inf", {
  model <- sub("normal(x, 0.5)", "uniform(100, 101)", walk, fixed = TRUE)
  expect_identical(suppressWarnings(skua_loglik(model, series, set = point))$loglik, -Inf)
})

test_that("set.seed fixes a simulation, and each call differs", {
  set.seed(1)
  first <- skua_simulate(walk, 1:5)
  expect_false(identical(skua_simulate(walk, 1:5), first))
  set.seed(1)
  expect_identical(skua_simulate(walk, 1:5), first)
})

test_that("tuning gives a curve, and the grid agrees with integration", {
  tuned <- skua_tune(walk, series, set = point, filter = "bootstrap", seed = 1, quiet = TRUE)
  expect_gt(tuned$curve$sd[1], tuned$curve$sd[nrow(tuned$curve)])
  density <- Vectorize(function(s) exp(exact_loglik(series$y, s) + 25) * dexp(s))
  grid <- skua_grid(walk, series, set = point["drift"], quiet = TRUE)
  expect_equal(grid$log_evidence, log(integrate(density, 0, 5)$value) - 25, tolerance = 1e-4)
})

test_that("errors are conditions with the library's text", {
  expect_error(skua_check("param a ~ nromal(0, 1)"), "nromal", class = "skua_error_model")
  expect_error(skua_check("absent.skua"), "absent.skua", class = "skua_error")
  expect_error(skua_check(walk, series["time"]), "\\by\\b", class = "skua_error_data")
  expect_error(skua_check(walk, series, partcles = 1), "partcles", class = "skua_error_argument")
  expect_error(skua_check(walk, set = 1:2), "named", class = "skua_error_argument")
  expect_error(skua_check(walk, time = c("a", "b")), "one string", class = "skua_error_argument")
  expect_error(skua_check(walk, 1:3), "data frame", class = "skua_error_argument")
  expect_error(skua_check(walk, series, 100), "by name", class = "skua_error_argument")
})

test_that("an example comes with its data", {
  example <- skua_example("seabird")
  expect_output(print(skua_model(example$model, example$data)), "count")
})

test_that("missing and difference take vectors", {
  y <- replace(series$y, c(3, 11), NA)
  coded <- data.frame(time = seq_along(y), y = replace(y, c(3, 11), c(-99, -999)))
  expect_error(skua_loglik(walk, coded, set = point), class = "skua_error_data")
  found <- skua_loglik(walk, coded, set = point, missing = c(-99, -999))
  expect_equal(found$loglik, exact_loglik(y))

  totals <- data.frame(time = 1:4, y = c(1, 3, 4, 8))
  found <- skua_loglik(walk, totals, set = point, difference = "y")
  increments <- data.frame(time = 1:4, y = c(NA, 2, 1, 4))
  expect_equal(found$loglik, skua_loglik(walk, increments, set = point)$loglik)
})
