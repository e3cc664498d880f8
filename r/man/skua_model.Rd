\name{skua_model}
\alias{skua_model}
\alias{skua_check}
\alias{skua_loglik}
\alias{skua_simulate}
\alias{skua_tune}
\alias{skua_grid}
\title{Check, Simulate or Evaluate a Model}
\description{
\code{skua_model} binds a model to its data, so that repeated calls read and compile it only once.
\code{skua_check} says what skua understood of both. \code{skua_simulate} draws states and
observations. \code{skua_loglik} estimates the likelihood at one point. \code{skua_tune} shows how
that estimate's noise falls with the number of particles. \code{skua_grid} gives the exact posterior
of up to three parameters, where the Kalman filter applies.
}
\usage{
skua_model(model, data = NULL, covariates = NULL)
skua_check(model, data = NULL, ..., covariates = NULL)
skua_simulate(model, times = NULL, like = NULL, ..., covariates = NULL, quiet = FALSE)
skua_loglik(model, data = NULL, ..., covariates = NULL, quiet = TRUE)
skua_tune(model, data = NULL, ..., covariates = NULL, quiet = FALSE)
skua_grid(model, data = NULL, ..., covariates = NULL, quiet = FALSE)
}
\arguments{
  \item{model}{A model file's name, a model's text, or a \code{skua_model}.}
  \item{data, covariates}{Data frames or CSV files' names, as for \code{\link{skua_fit}}.}
  \item{times}{The times to simulate, as numbers or dates.}
  \item{like}{Instead of \code{times}, data whose times and covariates to use.}
  \item{\dots}{Options of the command line, as for \code{\link{skua_fit}}: above all \code{set},
    \code{particles}, \code{runs} and \code{seed}. \code{skua_simulate} draws the parameters that
    are not \code{set} from their priors.}
  \item{quiet}{Whether to hide progress.}
}
\value{
\code{skua_model} gives an object to pass as \code{model}, and \code{skua_simulate} a data frame.
The others give a list that prints as on the command line and holds the keys of its \code{--json}:
  \item{loglik, se, sd, values}{From \code{skua_loglik}: the log of the mean likelihood over the
    runs, its standard error, and the sd and values of the runs' logs.}
  \item{particles, curve}{From \code{skua_tune}: its choice, and a data frame of \code{particles},
    \code{sd} and \code{efficiency}.}
  \item{parameters, correlation, log_evidence}{From \code{skua_grid}.}
}
\examples{
walk <- "
  param sigma ~ exponential(1)
  initial { x ~ normal(0, 1) }
  step    { x ~ normal(x, sigma) }
  observe { y ~ normal(x, 0.5) }
"
data <- skua_simulate(walk, times = 1:50, set = c(sigma = 0.3), seed = 1)
model <- skua_model(walk, data)
skua_check(model)
optimize(function(s) skua_loglik(model, set = c(sigma = s))$loglik, c(0.01, 2), maximum = TRUE)
skua_grid(model, threads = 2)
}
