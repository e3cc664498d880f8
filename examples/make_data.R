# Writes the examples' data, but for the seabird colony's. Run it in this directory.

save_table <- function(name, table) {
  write.csv(table, file.path(name, paste0(name, ".csv")), row.names = FALSE, quote = FALSE, na = "")
}

leaving <- function(n, rate, dt) rbinom(length(n), n, 1 - exp(-rate * dt))

school <- function() {
  outbreaks::influenza_england_1978_school[c("date", "in_bed")]
}

volatility <- function() {
  returns <- tail(100 * diff(log(as.numeric(EuStockMarkets[, "DAX"]))), 500)
  data.frame(day = seq_along(returns), return = round(returns, 4))
}

seitl <- function() {
  # S, E, I, four stages of T, and L.
  x <- c(279, 0, 2, 3, 0, 0, 0, 0)
  from <- c(1:7, 7)
  to <- c(2:8, 1)
  waning <- 4 / 10.5
  onsets <- numeric(59)
  now <- 0
  repeat {
    rates <- x[from] * c(3 * x[3] / 284, 1 / 1.3, 1 / 2, rep(waning, 3), rep(waning / 2, 2))
    now <- if (sum(rates) > 0) now + rexp(1, sum(rates)) else Inf
    if (now > 59) break
    event <- sample(8, 1, prob = rates)
    x[from[event]] <- x[from[event]] - 1
    x[to[event]] <- x[to[event]] + 1
    onsets[ceiling(now)] <- onsets[ceiling(now)] + (event == 2)
  }
  data.frame(time = 1:59, cases = rpois(59, 0.7 * onsets))
}

fishery <- function() {
  harvest <- c(seq(0.02, 0.4, length.out = 22), seq(0.3, 0.12, length.out = 18))
  biomass <- rlnorm(1, log(500), 0.05)
  catch <- cpue <- numeric(40)
  for (year in 1:40) {
    cpue[year] <- round(rlnorm(1, log(0.01 * biomass), 0.1), 3)
    catch[year] <- round(harvest[year] * biomass, 1)
    biomass <- rlnorm(1, log(biomass + 0.4 * biomass * (1 - biomass / 500) - catch[year]), 0.05)
  }
  data.frame(year = 1981:2020, catch, cpue)
}

ages <- function() {
  contacts <- as.matrix(read.csv("ages/ages_contacts.csv", row.names = 1))
  population <- c(20000, 60000, 20000)
  exposed <- rep(20, 3)
  infectious <- rep(10, 3)
  susceptible <- population - exposed - infectious
  onsets <- matrix(0, 84, 3)
  died <- numeric(12)
  for (day in rep(1:84, each = 2)) {
    infected <- leaving(susceptible, 0.04 * contacts %*% (infectious / population), 0.5)
    onset <- leaving(exposed, 1 / 3, 0.5)
    removed <- leaving(infectious, 1 / 5, 0.5)
    susceptible <- susceptible - infected
    exposed <- exposed + infected - onset
    infectious <- infectious + onset - removed
    onsets[day, ] <- onsets[day, ] + onset
    week <- ceiling(day / 7)
    died[week] <- died[week] + sum(rbinom(3, removed, 0.03 * c(0.01, 0.1, 1)))
  }
  cases <- matrix(rnbinom(length(onsets), mu = 0.3 * onsets + 0.1, size = 20), 84)
  deaths <- replace(rep(NA, 84), 7 * 1:12, rpois(12, died + 0.1))
  data.frame(time = 1:84, cases = cases, deaths)
}

renewal <- function() {
  generation <- c(0.05, 0.15, 0.22, 0.21, 0.16, 0.11, 0.06, 0.04)
  weight <- exp(c(0.7, 0.6, 0.5, 0.5, 0.4, 0.1, 0))
  reproduction <- approx(c(1, 25, 35, 60, 84), c(1.35, 1.3, 0.75, 0.8, 1.2), 1:84)$y
  infections <- rep(50, 8)
  for (day in 2:84) {
    infections <- c(rpois(1, reproduction[day] * sum(generation * infections[1:8])), infections)
  }
  expected <- rev(infections[1:84]) * 7 * weight / sum(weight)
  data.frame(date = as.Date("2024-01-01") + 0:83, cases = rnbinom(84, mu = expected, size = 100))
}

drift <- function() {
  x <- c(1e6 - 200, 100, 100)
  beta <- 0.4
  onsets <- numeric(26)
  for (week in rep(1:26, each = 14)) {
    beta <- rlnorm(1, log(beta), 0.04 * sqrt(0.5))
    moved <- leaving(x, c(beta * x[3] / 1e6, 1 / 3, 1 / 4), 0.5)
    x <- x - moved + c(0, moved[1:2])
    onsets[week] <- onsets[week] + moved[2]
  }
  data.frame(time = 7 * 1:26, cases = rnbinom(26, mu = 0.2 * onsets + 0.1, size = 50))
}

for (name in c("school", "volatility", "seitl", "fishery", "ages", "renewal", "drift")) {
  set.seed(1)
  save_table(name, get(name)())
}
