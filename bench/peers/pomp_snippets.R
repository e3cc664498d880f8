# The models for pomp. Terms that do not depend on the particle are cached in statics. Each prior is
# a log density in the sampler's coordinates (see workloads.R), up to a constant.

log_factorial <- "static double y0 = -1, lf; if (y != y0) { y0 = y; lf = lgamma(y + 1); }"

gompertz <- function(observe) {
  list(
    t0 = 1, states = "x", observe = observe,
    initial = "x = log(50.0) + exp(log_sigma) / sqrt(1 - b * b) * norm_rand();",
    step = "
      static double l = 0, s = 1;
      if (log_sigma != l) { l = log_sigma; s = exp(l); }
      x = log(50.0) + b * (x - log(50.0)) + s * norm_rand();",
    prior = "lik = fabs(b) < 1 ? dnorm(log_sigma, log(0.5), 1, 1) : R_NegInf;"
  )
}

snippets <- list(
  seabird_lognormal = gompertz("
    const double z = (y - x) * (1 / 0.3);
    lik = -0.5 * z * z - log(0.3) - M_LN_SQRT_2PI;"),
  seabird_poisson = gompertz(paste(log_factorial, "lik = y * x - exp(x) - lf;")),
  volatility = list(
    t0 = 1, states = "h",
    initial = "h = mu + sigma / sqrt(1 - phi * phi) * norm_rand();",
    step = "h = mu + phi * (h - mu) + sigma * norm_rand();",
    observe = "
      const double r = y + 0.0353103;
      lik = -0.5 * (h + r * r * exp(-h)) - M_LN_SQRT_2PI;"
  ),
  # L affects nothing and is left out.
  seitl = list(
    t0 = 0, states = c("S", "E", "I", "T1", "T2", "T3", "T4", "onsets"),
    initial = "S = 279; I = 2; T1 = 3; E = T2 = T3 = T4 = onsets = 0;",
    step = "
      const double contact = R0 / D_inf / 284, onset = 1 / D_lat, recovery = 1 / D_inf,
                   waning = 4 / D_imm, lasting = alpha;
      double s = S, e = E, i = I, t1 = T1, t2 = T2, t3 = T3, t4 = T4, n = 0;
      for (double now = 0;;) {
        const double c1 = contact * s * i, c2 = c1 + onset * e, c3 = c2 + recovery * i,
                     c4 = c3 + waning * t1, c5 = c4 + waning * t2, c6 = c5 + waning * t3,
                     total = c6 + waning * t4;
        if (total <= 0) break;
        now -= log(unif_rand()) / total;
        if (now >= 1) break;
        const double r = unif_rand() * total;
        const int a1 = r >= c1, a2 = r >= c2, a3 = r >= c3, a4 = r >= c4, a5 = r >= c5,
                  a6 = r >= c6, back = r >= c6 + lasting * waning * t4;
        s += back - (1 - a1);
        e += (1 - a1) - (a1 - a2);
        i += (a1 - a2) - (a2 - a3);
        t1 += (a2 - a3) - (a3 - a4);
        t2 += (a3 - a4) - (a4 - a5);
        t3 += (a4 - a5) - (a5 - a6);
        t4 += (a5 - a6) - a6;
        n += a1 - a2;
      }
      S = s; E = e; I = i; T1 = t1; T2 = t2; T3 = t3; T4 = t4; onsets = n;",
    observe = paste(log_factorial, "
      const double m = rho * onsets > 1e-10 ? rho * onsets : 1e-10;
      lik = y == 0 ? -m : y * log(m) - m - lf;"),
    prior = "
      lik = R0 <= 1 || D_lat <= 0.5 || D_inf <= 0.5 || D_imm <= 1 ? R_NegInf :
        dnorm(R0, 3, 2, 1) + dnorm(D_lat, 2, 1, 1) + dnorm(D_inf, 3, 2, 1) +
        dnorm(D_imm, 15, 10, 1) + log(R0 * D_lat * D_inf * D_imm) +
        2 * log(alpha * (1 - alpha) * rho * (1 - rho));"
  ),
  sir = list(
    t0 = 0, states = c("S", "I", "infections"),
    initial = "S = 1e5 - 50; I = 50; infections = 0;",
    step = "
      const double recovery = 1 - exp(-gamma * 0.25), before = S;
      for (int j = 0; j < 4; j++) {
        const double infected = rbinom(S, 1 - exp(-beta * I * (0.25 / 1e5)));
        S -= infected;
        I += infected - rbinom(I, recovery);
      }
      infections = before - S;",
    observe = "
      static double y0 = -1, k0, c;
      if (y != y0 || k != k0) {
        y0 = y; k0 = k;
        c = lgamma(y + k) - lgamma(k) - lgamma(y + 1) + k * log(k);
      }
      const double m = rho * infections + 0.01;
      lik = c + y * log(m) - (y + k) * log(m + k);",
    prior = "
      lik = dnorm(log(beta), log(0.3), 0.5, 1) + dnorm(log(gamma), log(0.15), 0.5, 1) +
        dnorm(log(k), log(10.0), 1, 1) + 2 * log(rho * (1 - rho));"
  ),
  london_measles = list(
    t0 = 1950 - 2 / 365.25, dt = 1 / 365.25, states = c("S", "E", "I", "C"), counters = "C",
    initial = "
      const double scale = pop / (0.0297 + 5.17e-5 + 5.14e-5 + 0.97);
      S = nearbyint(scale * 0.0297);
      E = nearbyint(scale * 5.17e-5);
      I = nearbyint(scale * 5.14e-5);
      C = 0;",
    step = "
      const double mu = 0.02, cohort = 0.557;
      static double then = -1, beta, births;
      if (t != then) {
        const double f = t - floor(t), day = 365.25 * f;
        const int term = (day >= 6.9 && day <= 100.1) || (day >= 114.9 && day <= 199.1) ||
                         (day >= 251.9 && day <= 300.1) || (day >= 307.9 && day <= 356.1);
        beta = R0 * (term ? 1 + amp * 0.2411 / 0.7589 : 1 - amp) * -expm1(-(gamma + mu) * dt) / dt;
        births = birthrate * ((1 - cohort) * dt + cohort * (fabs(f - 251.0 / 365) < dt / 2));
        then = t;
      }
      const double force = beta * pow(I + 2.9, 0.976) / pop * rgammawn(sigma_SE, dt) / dt;
      double rate[] = {force, mu, sigma, mu, gamma, mu}, leaving[6];
      reulermultinom(2, S, rate, dt, leaving);
      reulermultinom(2, E, rate + 2, dt, leaving + 2);
      reulermultinom(2, I, rate + 4, dt, leaving + 4);
      S += rpois(births) - leaving[0] - leaving[1];
      E += leaving[0] - leaving[2] - leaving[3];
      I += leaving[2] - leaving[4] - leaving[5];
      C += leaving[4];",
    observe = "
      const double m = rho * C, s = sqrt(m * (1 - rho + psi * psi * m)) + 1e-18;
      const double below = y > 0 ? pnorm(y - 0.5, m, s, 1, 0) : 0;
      lik = log(pnorm(y + 0.5, m, s, 1, 0) - below + 1e-18);"
  )
)
