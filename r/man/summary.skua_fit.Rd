\name{summary.skua_fit}
\alias{summary.skua_fit}
\alias{plot.skua_fit}
\alias{predict.skua_fit}
\alias{as.array.skua_fit}
\alias{as_draws.skua_fit}
\alias{as.mcmc.list.skua_fit}
\title{Summarise, Plot, Predict from or Convert a Fit}
\description{
Methods for the result of \code{\link{skua_fit}}. \code{posterior::as_draws} and
\code{coda::as.mcmc.list} take one too, as do the \code{mcmc_} plots of \pkg{bayesplot}.
}
\usage{
\method{summary}{skua_fit}(object, ...)
\method{plot}{skua_fit}(x, type = c("density", "trace", "states"), variables = NULL, ...)
\method{predict}{skua_fit}(object, ..., covariates = NULL, quiet = FALSE)
\method{as.array}{skua_fit}(x, ...)
}
\arguments{
  \item{object, x}{A fit.}
  \item{type}{Each chain's posterior density, its trace, or the hidden states through time.}
  \item{variables}{The names of the parameters or states to draw. By default, all.}
  \item{\dots}{For \code{predict}, options of the command line: \code{ahead} (rows to forecast, in
    place of replicating the data), \code{set} (a scenario), \code{from},
    \code{draws}, \code{summary}, \code{checks} and \code{seed}. Otherwise unused.}
  \item{covariates}{The future's covariates, as a data frame or a CSV file's name.}
  \item{quiet}{Whether to hide progress.}
}
\value{
\code{summary} gives a data frame with a row for each parameter, \code{plot} a \pkg{ggplot2} plot,
\code{predict} a data frame with a row for each draw and time (or each summary or check), and \code{as.array} an array of
iterations by chains by variables.
}
\examples{
seabird <- skua_example("seabird")
fit <- skua_fit(seabird$model, seabird$data, ess = 400, seed = 1, threads = 2)
summary(fit)
head(predict(fit, ahead = 5, threads = 2))
if (requireNamespace("ggplot2")) plot(fit, "states")
}
