\name{skua_compare}
\alias{skua_compare}
\alias{skua_report}
\title{Compare Fits, or Write Their Report}
\description{
\code{skua_compare} sets the DIC, log evidence and predictive checks of fits to the same data side
by side. \code{skua_report} writes one HTML file that opens offline, overlaying several fits.
}
\usage{
skua_compare(..., quiet = FALSE)
skua_report(..., output = tempfile("skua-report-", fileext = ".html"),
            browse = interactive(), quiet = FALSE)
}
\arguments{
  \item{\dots}{Fits or the names of their directories, and options by name, such as \code{threads}.}
  \item{output}{The file to write.}
  \item{browse}{Whether to open it.}
  \item{quiet}{Whether to hide progress.}
}
\value{
\code{skua_compare} gives a list whose \code{fits} is a data frame with a row for each fit, of
\code{dic}, \code{dic_se}, \code{p_d}, \code{log_evidence} and \code{log_evidence_se}.
\code{skua_report} gives the file's name, invisibly.
}
\examples{
seabird <- skua_example("seabird")
free <- skua_fit(seabird$model, seabird$data, ess = 400, seed = 1, threads = 2)
fixed <- skua_fit(seabird$model, seabird$data, set = c(b = 0), ess = 400, seed = 1, threads = 2)
skua_compare(free, fixed, threads = 2)
skua_report(free, fixed, threads = 2, browse = FALSE)
}
