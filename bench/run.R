# Times skua beside whichever peers are installed, and checks that they agree. Run it from the
# project's root, as `make bench` does. docs/performance.md has the method.

usage <- "Rscript bench/run.R [NAME=VALUE]...
  tables=filters,fits   any of filters, fits, distributions, examples
  models=all            any of seabird_lognormal, seabird_poisson, seitl, sir, volatility,
                        london_measles
  peers=all             any of dust2, bssm, pomp; or best, the strongest for each row; or none
  seeds=3               how many times to repeat each measurement
  seconds=20            about how long each of skua's fits lasts; all else scales with it
  data=../shared        the directory of the series that are not shipped"

for (part in c("measure", "workloads", "filters", "fits", "distributions", "examples")) {
  source(sprintf("bench/%s.R", part))
}

refuse <- function(problem) {
  message(problem, "\n\n", usage)
  quit(status = 2)
}

read_settings <- function(words) {
  settings <- list(
    tables = c("filters", "fits"), models = "all", peers = "all", seeds = 3, seconds = 20,
    data = "../shared"
  )
  for (word in words) {
    name <- sub("=.*", "", word)
    if (!name %in% names(settings) || !grepl("=.", word)) refuse(paste("unknown setting", word))
    value <- sub("^[^=]*=", "", word)
    if (is.numeric(settings[[name]])) {
      value <- suppressWarnings(as.numeric(value))
      if (!isTRUE(value >= 1)) refuse(paste(name, "must be a number, 1 or more"))
    } else if (name != "data") {
      value <- strsplit(value, ",")[[1]]
    }
    settings[[name]] <- value
  }
  settings$seeds <- seq_len(settings$seeds)
  settings
}

# The members of `all` that are named, where a name in `groups` stands for them all.
pick <- function(all, names, groups = "all") {
  unknown <- setdiff(names, c(names(all), groups))
  if (length(unknown)) refuse(paste("unknown name", unknown[1]))
  if (any(names %in% groups)) all else all[names]
}

keep_if <- function(items, present, lack) {
  there <- vapply(items, present, TRUE)
  for (name in names(items)[!there]) message("Skipping ", name, ": ", lack)
  items[there]
}

options(warn = 1)
settings <- read_settings(commandArgs(TRUE))
tables <- list(
  filters = bench_filters, fits = bench_fits, distributions = bench_distributions,
  examples = bench_examples
)
tables <- pick(tables, settings$tables)
chosen <- pick(workloads(settings$data), settings$models)
chosen <- keep_if(chosen, function(w) file.exists(w$data), "its data are not in the data directory")
packages <- pick(c(dust2 = "dust2", bssm = "bssm", pomp = "pomp"), settings$peers,
  groups = c("all", "best", "none")
)
if (identical(settings$peers, "none")) packages <- character()
packages <- keep_if(packages, function(p) nzchar(system.file(package = p)), "it is not installed")

# A peer lists the models that it can `filter` and `fit`, and those on which it is `best` at each.
# Its `prepare(workload)` returns two functions:
#   filter(particles) returns a function that gives one log-likelihood at the workload's point;
#   sample(n, u, covariance) runs n iterations from u, and returns a function that gives the draws,
#   so that reshaping them is not timed.
peers <- lapply(packages, function(name) {
  source(sprintf("bench/peers/%s.R", name), local = new.env())$value
})
peers_for <- function(workload, task) {
  able <- function(peer) {
    workload$name %in% (if (identical(settings$peers, "best")) peer$best else peer)[[task]]
  }
  lapply(Filter(able, peers), function(peer) peer$prepare(workload))
}

dir.create("build/bench", recursive = TRUE, showWarnings = FALSE)
Sys.setenv(
  R_MAKEVARS_USER = normalizePath("bench/peers/Makevars"),
  DUST_WORKDIR_ROOT = normalizePath("build/bench")
)
versions <- vapply(packages, function(p) paste(p, packageVersion(p)), "")
cat(paste(c(R.version.string, versions), collapse = ", "), "\n", sep = "")
agreed <- vapply(tables, function(table) table(chosen, peers_for, settings), TRUE)
quit(status = !all(agreed))
