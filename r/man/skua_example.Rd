\name{skua_example}
\alias{skua_example}
\title{Example Models with Data}
\description{Lists the examples, or writes one's files into a directory.}
\usage{
skua_example(name = NULL, folder = tempfile("skua-example-"))
}
\arguments{
  \item{name}{An example's name, or \code{NULL} to list them.}
  \item{folder}{Where to write the files. None that differs is replaced.}
}
\value{
A list of \code{model}, the model file's name, and \code{data}, a data frame. Without a name, a
list of the examples to print.
}
\examples{
skua_example()
seabird <- skua_example("seabird")
writeLines(readLines(seabird$model))
}
