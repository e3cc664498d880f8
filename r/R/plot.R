utils::globalVariables(".data")

long_draws <- function(fit, variables) {
  draws <- fit$draws[, , variables, drop = FALSE]
  data.frame(
    iteration = c(slice.index(draws, 1)),
    chain = factor(slice.index(draws, 2)),
    variable = factor(slice.index(draws, 3), labels = variables),
    value = c(draws)
  )
}

plot_draws <- function(fit, variables, layer, scales) {
  ggplot2::ggplot(long_draws(fit, variables), ggplot2::aes(colour = .data$chain)) +
    layer +
    ggplot2::facet_wrap("variable", scales = scales)
}

plot_states <- function(states) {
  band <- function(low, high) {
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data[[low]], ymax = .data[[high]]),
      fill = "steelblue", alpha = 0.3
    )
  }
  states$state <- factor(states$state, unique(states$state))
  ggplot2::ggplot(states, ggplot2::aes(.data$time)) +
    band("q2.5", "q97.5") +
    band("q25", "q75") +
    ggplot2::geom_line(ggplot2::aes(y = .data$q50)) +
    ggplot2::facet_wrap("state", scales = "free_y") +
    ggplot2::labs(y = "median, with 50% and 95% intervals")
}

plot.skua_fit <- function(x, type = c("density", "trace", "states"), variables = NULL, ...) {
  type <- match.arg(type)
  if (!requireNamespace("ggplot2", quietly = TRUE)) {
    fail("system", "plotting a fit needs ggplot2: install.packages(\"ggplot2\")")
  }
  known <- if (type == "states") unique(x$states$state) else dimnames(x$draws)$variable
  if (length(known) == 0) fail("argument", "this fit has no hidden states")
  if (is.null(variables)) variables <- if (type == "states") known else names(x$parameters)
  if (!all(variables %in% known)) {
    fail("argument", paste("`variables` must be among:", paste(known, collapse = ", ")))
  }
  switch(type,
    density = plot_draws(x, variables, ggplot2::geom_density(ggplot2::aes(.data$value)), "free"),
    trace = plot_draws(
      x, variables, ggplot2::geom_line(ggplot2::aes(.data$iteration, .data$value)), "free_y"
    ),
    states = plot_states(x$states[x$states$state %in% variables, ])
  )
}
