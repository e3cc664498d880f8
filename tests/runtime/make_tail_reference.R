# Writes tail_reference.inc: Rscript make_tail_reference.R > tail_reference.inc
write_row <- function(family, a, b, x, cdf) {
  tails <- c(cdf(TRUE), cdf(FALSE))
  # Further out, R's own beta tails lose accuracy.
  if (all(is.finite(tails)) && min(tails) > -600) {
    row_format <- "{'%s', %.17g, %.17g, %.17g, %.15g, %.15g},\n"
    cat(sprintf(row_format, family, a, b, x, tails[1], tails[2]))
  }
}

cat("/* Made by make_tail_reference.R: family, two shapes, x, and the logs of both tails. */\n")
scores <- c(-30, -4, -1e-6, 0.7, 25)
for (a in c(1e-12, 9e-4, 2e-3, 0.5, 8, 300, 9e4, 1e5, 9e5, 1e9, 1e14)) {
  points <- c(a + sqrt(a) * scores, 1e-30, 0.9, 50)
  for (x in points[points > 0]) {
    write_row("g", a, 0, x, function(lower) pgamma(x, a, lower.tail = lower, log.p = TRUE))
  }
}
shapes <- c(1e-10, 0.5, 20, 9e4, 1e6, 1e12)
for (a in shapes) {
  for (b in shapes[shapes >= a]) {
    points <- a / (a + b) + sqrt(a * b / (a + b + 1)) / (a + b) * scores
    for (x in c(points[points > 0 & points < 1], 1e-20, 0.9)) {
      write_row("b", a, b, x, function(lower) pbeta(x, a, b, lower.tail = lower, log.p = TRUE))
    }
  }
}
for (df in c(1e-4, 1, 30, 1e6, 1e13)) {
  for (x in c(-1e10, -20, -1.5, 1e-9, 3)) {
    write_row("t", df, 0, x, function(lower) pt(x, df, lower.tail = lower, log.p = TRUE))
  }
}
