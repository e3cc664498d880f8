# Running one of the library's commands: progress and conditions.

fail <- function(status, message) {
  stop(errorCondition(message, class = c(paste0("skua_error_", status), "skua_error")))
}

# In the order of skua_input in skua.h.
new_handle <- function(model = NULL, data = NULL, covariates = NULL, proposal = NULL) {
  .Call(C_handle_new, list(model, data, covariates, proposal))
}

describe_progress <- function(stage, detail, seconds_left) {
  left <- if (!is.finite(seconds_left)) {
    NULL
  } else if (seconds_left < 120) {
    sprintf("about %.0f s left", seconds_left)
  } else {
    sprintf("about %.0f min left", seconds_left / 60)
  }
  paste(c(stage, detail[nzchar(detail)], left), collapse = "; ")
}

# One line that rewrites itself at a console, or a line now and then in a log. A command that ends
# within a second shows nothing.
new_progress <- function(live = interactive()) {
  now <- function() proc.time()[["elapsed"]]
  due <- now() + 1
  shown <- 0
  clear <- function() {
    if (shown > 0) message("\r", strrep(" ", shown), "\r", appendLF = FALSE)
    shown <<- 0
  }
  show <- function(stage, detail, seconds_left, note) {
    if (!is.null(note)) {
      clear()
      message(note)
    } else if (now() >= due) {
      line <- describe_progress(stage, detail, seconds_left)
      if (live) {
        line <- strtrim(line, getOption("width") - 1)
        message("\r", format(line, width = shown), appendLF = FALSE)
        shown <<- nchar(line, "width")
      } else {
        message(line)
        due <<- now() + 30
      }
    }
  }
  list(show = show, clear = clear)
}

run <- function(handle, command, options = list(), paths = NULL, quiet = TRUE, warn = TRUE) {
  if (is.list(options[["set"]])) options[["set"]] <- flatten_assignments(options[["set"]])
  if (is.list(options[["init"]])) options[["init"]] <- flatten_assignments(options[["init"]])
  progress <- NULL
  if (!quiet) {
    progress <- new_progress()
    on.exit(progress$clear())
  }
  outcome <- .Call(C_handle_run, handle, command, options, paths, progress$show)
  if (!is.null(outcome$status)) fail(outcome$status, outcome$message)
  if (warn) {
    for (i in seq_along(outcome$warnings)) {
      code <- names(outcome$warnings)[[i]]
      warning(warningCondition(outcome$warnings[[i]], code = code, class = "skua_warning"))
    }
  }
  outcome
}

as_result <- function(outcome) {
  result <- outcome$values
  attr(result, "text") <- outcome$text
  class(result) <- "skua_result"
  result
}

print.skua_result <- function(x, ...) {
  cat(attr(x, "text"))
  invisible(x)
}
