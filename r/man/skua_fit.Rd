\name{skua_fit}
\alias{skua_fit}
\alias{skua_resume}
\alias{skua_read}
\title{Fit a State-Space Model}
\description{
\code{skua_fit} samples the posterior by particle marginal Metropolis-Hastings. It tunes itself,
and stops when the chains have converged. \code{skua_resume} goes on with an interrupted fit or
extends a finished one. \code{skua_read} loads a fit made in R or on the command line.
}
\usage{
skua_fit(model, data = NULL, ..., covariates = NULL,
         output = tempfile("skua-fit-"), quiet = FALSE)
skua_resume(fit, ..., quiet = FALSE)
skua_read(directory)
}
\arguments{
  \item{model}{A model file's name, a model's text, or a \code{\link{skua_model}}.}
  \item{data}{A data frame or a CSV file's name, with a row for each time. The time column is the
    one named \code{time}, or else the dates, or else the first. \code{NA} is a missing value.}
  \item{\dots}{Options of the command line: see below.}
  \item{covariates}{A data frame or a CSV file's name, for covariates that \code{data} lacks.}
  \item{output}{The fit's directory. The default is deleted when R exits: name one to keep it.}
  \item{quiet}{Whether to hide progress.}
  \item{fit}{A fit, or the name of its directory.}
  \item{directory}{The name of a fit's directory.}
}
\section{Options}{
Each option of the command line has the same name here, with \code{_} for \code{-}. These are the
most used.
\describe{
  \item{\code{set}}{Fixes parameters or overrides constants: \code{c(R0 = 6)}, or
    \code{list(b = c(0.1, 0.2))} for an array. \code{init} gives a starting point likewise.}
  \item{\code{ess}, \code{chains}}{The effective sample size to reach (1000), and the number of
    chains (4).}
  \item{\code{iterations}, \code{warmup}}{A fixed length for each chain instead.}
  \item{\code{max_iterations}, \code{max_time}}{When to give up, as in \code{max_time = "30m"}.}
  \item{\code{particles}, \code{filter}}{Chosen by tuning unless given.}
  \item{\code{deterministic}}{\code{TRUE} fits the model's noise-free counterpart.}
  \item{\code{proposal}}{\code{"auto"}, \code{"ram"}, or a covariance matrix.}
  \item{\code{time}}{The name of the time column.}
  \item{\code{missing}}{Values that mean \code{NA}, as in \code{missing = c(-99, -999)}.}
  \item{\code{difference}}{Names of columns that are running totals, to read as increments.}
  \item{\code{accept_column}}{Names of columns that only look like a running total, or only seem
    to hold a missing-value code.}
  \item{\code{seed}}{Gives the same draws as the command line's \code{--seed}. By default it is
    drawn from R's generator, so \code{\link{set.seed}} fixes the result.}
  \item{\code{threads}}{By default, every core. It never changes the result.}
  \item{\code{force}}{\code{TRUE} replaces an earlier fit in \code{output}.}
}
}
\section{Conditions}{
Errors have the class \code{skua_error}, and one of \code{skua_error_argument},
\code{skua_error_model}, \code{skua_error_data}, \code{skua_error_memory},
\code{skua_error_system}, \code{skua_error_failed} and \code{skua_error_interrupted}. Warnings,
such as the reasons not to trust a fit, have the class \code{skua_warning} and a field
\code{code}, such as \code{"stuck"}.
}
\value{
A list of class \code{skua_fit}, with \link[=summary.skua_fit]{methods}. It holds each key of the
fit's \file{summary.json}, such as \code{converged}, \code{particles}, \code{seed},
\code{warnings} and \code{methods} (a paragraph for a paper), and:
  \item{draws}{An array of iterations by chains by variables.}
  \item{states}{A data frame of the hidden states' mean, sd and quantiles at each time.}
  \item{directory}{Where the fit's files are.}
}
\examples{
seabird <- skua_example("seabird")
set.seed(1)
fit <- skua_fit(seabird$model, seabird$data, ess = 400, threads = 2)
fit
longer <- skua_resume(fit, ess = 800, threads = 2)
dim(skua_read(fit$directory)$draws)
}
