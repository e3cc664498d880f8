# The models and data that skua and its peers are timed on.
#
# `point` is where the filter is timed. A peer's sampler walks on u = link(parameter), between
# `lower` and `upper`, and `log_prior(u)` includes the Jacobian, up to a constant. `ess` is skua's
# target for each second of the run, and a peer runs for `peer_time_ratio` times as long.

seabird <- function(model, column, point, ess) {
  list(
    model = model, data = "examples/seabird/seabird.csv", column = column, point = point,
    ess = ess, link = c("identity", "identity"), lower = c(-1, -Inf), upper = c(1, Inf),
    log_prior = function(u) -0.5 * (u[[2]] - log(0.5))^2
  )
}

# `outside` is the directory of the series that are not ours to ship.
workloads <- function(outside) {
  all <- list(
    seabird_lognormal = seabird(
      "bench/models/seabird_lognormal.skua", "log_count", c(b = 0.6238, log_sigma = -1.329), 100000
    ),
    seabird_poisson = seabird(
      "examples/seabird/seabird.skua", "count", c(b = 0.7, log_sigma = log(0.3)), 25000
    ),
    seitl = list(
      data = file.path(outside, "data/tristan_flu.csv"), column = "obs", ess = 75,
      peer_time_ratio = 3, # or the ratio would rest on an ESS of about 30
      point = c(R0 = 6, D_lat = 1.3, D_inf = 2, alpha = 0.5, D_imm = 10.5, rho = 0.7),
      link = c("log", "log", "log", "logit", "log", "logit"),
      lower = log(c(1, 0.5, 0.5, 0, 1, 0)),
      log_prior = function(u) {
        l <- u[c(1, 2, 3, 5)]
        p <- 1 / (1 + exp(-u[c(4, 6)]))
        sum(l - 0.5 * ((exp(l) - c(3, 2, 3, 15)) / c(2, 1, 2, 10))^2) + 2 * sum(log(p * (1 - p)))
      }
    ),
    sir = list(
      data = "bench/data/sir_simulated.csv", column = "cases", ess = 800,
      point = c(beta = 0.3, gamma = 0.15, rho = 0.3, k = 20),
      link = c("log", "log", "logit", "log"),
      log_prior = function(u) {
        p <- 1 / (1 + exp(-u[[3]]))
        2 * log(p * (1 - p)) - 0.5 * sum(((u[-3] - log(c(0.3, 0.15, 10))) / c(0.5, 0.5, 1))^2)
      }
    ),
    volatility = list(
      data = file.path(outside, "cases/pound_dollar.csv"), column = "ret", ess = 250,
      point = c(mu = -0.918312, phi = 0.974324, sigma = 0.169728), link = rep("identity", 3)
    ),
    london_measles = list(
      data = file.path(outside, "cases/london_measles.csv"), column = "cases", particles = 2000,
      covariates = file.path(outside, "cases/london_covariates.csv"),
      point = c(
        R0 = 56.8, sigma = 28.9, gamma = 30.4, amp = 0.554, sigma_SE = 0.0878, rho = 0.488,
        psi = 0.116
      )
    )
  )
  Map(complete_workload, all, names(all))
}

complete_workload <- function(given, name) {
  defaults <- list(
    name = name, model = sprintf("bench/models/%s.skua", name), particles = 256,
    lower = -Inf, upper = Inf, peer_time_ratio = 0.5
  )
  logs <- given$link == "log"
  logits <- given$link == "logit"
  c(modifyList(defaults, given), list(
    to_u = function(x) {
      x[logs] <- log(x[logs])
      x[logits] <- log(x[logits] / (1 - x[logits]))
      x
    },
    from_u = function(u) {
      u[logs] <- exp(u[logs])
      u[logits] <- 1 / (1 + exp(-u[logits]))
      u
    }
  ))
}

observations <- function(workload) {
  table <- read.csv(workload$data)
  time <- if (is.null(table$time)) table[[1]] else table$time
  data.frame(time = time, y = as.numeric(table[[workload$column]]))
}
