# Commands on a model and its data.

skua_model <- function(model, data = NULL, covariates = NULL) {
  inputs <- if (inherits(model, "skua_model")) model$inputs else list(model = model_input(model))
  if (!is.null(data)) inputs$data <- table_input(data, "data")
  if (!is.null(covariates)) inputs$covariates <- table_input(covariates, "covariates")
  structure(list(inputs = inputs, handle = do.call(new_handle, inputs)), class = "skua_model")
}

print.skua_model <- function(x, ...) {
  print(skua_check(x))
  invisible(x)
}

# A skua_model's own handle, where nothing is added to it, keeps its compiled code.
get_handle <- function(model, data, covariates) {
  loaded <- inherits(model, "skua_model") && is.null(data) && is.null(covariates)
  .subset2(if (loaded) model else skua_model(model, data, covariates), "handle")
}

skua_check <- function(model, data = NULL, ..., covariates = NULL) {
  as_result(run(get_handle(model, data, covariates), "check", list(...)))
}

skua_loglik <- function(model, data = NULL, ..., covariates = NULL, quiet = TRUE) {
  handle <- get_handle(model, data, covariates)
  as_result(run(handle, "loglik", list(...), quiet = quiet))
}

skua_tune <- function(model, data = NULL, ..., covariates = NULL, quiet = FALSE) {
  handle <- get_handle(model, data, covariates)
  result <- as_result(run(handle, "tune", list(...), quiet = quiet))
  result$curve <- as_table(result$curve)
  result
}

skua_grid <- function(model, data = NULL, ..., covariates = NULL, quiet = FALSE) {
  as_result(run(get_handle(model, data, covariates), "grid", list(...), quiet = quiet))
}

skua_simulate <- function(model, times = NULL, like = NULL, ..., covariates = NULL, quiet = FALSE) {
  options <- list(...)
  if (!is.null(times) && !is.null(like)) fail("argument", "give `times` or `like`, not both")
  if (is_string(times)) {
    options$times <- times
  } else if (!is.null(times)) {
    like <- data.frame(time = times)
  }
  outcome <- run(get_handle(model, like, covariates), "simulate", options, quiet = quiet)
  read_table(text = outcome$text)
}

skua_example <- function(name = NULL, folder = tempfile("skua-example-")) {
  if (is.null(name)) {
    return(as_result(run(new_handle(), "example", paths = folder)))
  }
  folder <- path.expand(folder)
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  run(new_handle(), "example", paths = c(folder, name))
  file <- function(extension) file.path(folder, paste0(name, extension))
  list(model = file(".skua"), data = read_table(file(".csv")))
}

# A list of like records as a data frame of their single values.
as_table <- function(records) {
  is_single <- function(value) is.atomic(value) && length(value) == 1
  as_row <- function(record) as.data.frame(Filter(is_single, record), check.names = FALSE)
  do.call(rbind, lapply(records, as_row))
}
