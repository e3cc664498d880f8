# Commands that make or use a fit's directory.

get_directory <- function(fit) {
  if (inherits(fit, "skua_fit")) {
    return(fit$directory)
  }
  if (!is_string(fit)) fail("argument", "a fit must be a skua_fit or the name of its directory")
  path.expand(fit)
}

read_fit <- function(directory, warn) {
  outcome <- run(new_handle(), "read", paths = directory, warn = warn)
  fit <- as_result(outcome)
  fit$directory <- normalizePath(directory)
  fit$draws <- outcome$draws
  states <- file.path(directory, "states.csv")
  if (file.exists(states)) fit$states <- read_table(states)
  class(fit) <- c("skua_fit", class(fit))
  fit
}

run_sampler <- function(directory, handle, command, options, quiet) {
  show_resume_advice <- function(condition) {
    if (dir.exists(directory)) message("\nTo go on: skua_resume(", deparse(directory), ")")
  }
  withCallingHandlers(
    run(handle, command, options, directory, quiet),
    interrupt = show_resume_advice
  )
  read_fit(directory, warn = FALSE)
}

skua_fit <- function(model, data = NULL, ..., covariates = NULL, output = tempfile("skua-fit-"),
                     quiet = FALSE) {
  options <- list(...)
  inputs <- skua_model(model, data, covariates)$inputs
  if (is.matrix(options[["proposal"]])) {
    inputs$proposal <- matrix_input(options[["proposal"]])
    options[["proposal"]] <- NULL
  }
  run_sampler(get_directory(output), do.call(new_handle, inputs), "fit", options, quiet)
}

skua_resume <- function(fit, ..., quiet = FALSE) {
  run_sampler(get_directory(fit), new_handle(), "resume", list(...), quiet)
}

skua_read <- function(directory) read_fit(get_directory(directory), warn = TRUE)

# Arguments without a name are fits, and the rest options.
run_on_fits <- function(command, arguments, quiet) {
  names <- if (is.null(names(arguments))) character(length(arguments)) else names(arguments)
  is_fit <- names == "" | vapply(arguments, inherits, TRUE, "skua_fit")
  directories <- vapply(arguments[is_fit], get_directory, "")
  run(new_handle(), command, arguments[!is_fit], directories, quiet)
}

skua_compare <- function(..., quiet = FALSE) {
  result <- as_result(run_on_fits("compare", list(...), quiet))
  result$fits <- as_table(result$fits)
  result
}

skua_report <- function(..., output = tempfile("skua-report-", fileext = ".html"),
                        browse = interactive(), quiet = FALSE) {
  output <- path.expand(output)
  run_on_fits("report", list(..., output = output), quiet)
  if (browse) utils::browseURL(output)
  invisible(output)
}

predict.skua_fit <- function(object, ..., covariates = NULL, quiet = FALSE) {
  handle <- new_handle(covariates = table_input(covariates, "covariates"))
  options <- list(...)
  if (isTRUE(options[["checks"]])) {
    return(as_table(run(handle, "checks", options, object$directory, quiet)$values$checks))
  }
  read_table(text = run(handle, "predict", options, object$directory, quiet)$text)
}

summary.skua_fit <- function(object, ...) as_table(object$parameters)

as.array.skua_fit <- function(x, ...) x$draws

as_draws.skua_fit <- function(x, ...) posterior::as_draws_array(x$draws) # nolint: object_name.

as.mcmc.list.skua_fit <- function(x, ...) { # nolint: object_name.
  chain <- function(k) {
    draws <- x$draws[, k, ]
    coda::mcmc(matrix(draws, nrow(x$draws), dimnames = list(NULL, dimnames(x$draws)$variable)))
  }
  coda::mcmc.list(lapply(seq_len(ncol(x$draws)), chain))
}
