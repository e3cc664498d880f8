/* How noisy a log-likelihood is, and what that costs a chain. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NOISE_MAX_PAIRS = 4096 };

/* The sd of normal noise that would hold a chain back as much, from count x repeats estimates.
 * Unlike their own sd it is hardly moved by a heavy lower tail, which only costs a rejection. */
double estimate_noise_level(const double *logliks, size_t count, size_t repeats);

/* Their sd about each point's own mean, leaving out estimates of 0. */
double estimate_noise_sd(const double *logliks, size_t count, size_t repeats);

/* The log of the predicted iterations for each effective draw, for a random walk or for independent
 * proposals. */
double predict_log_inefficiency(double level, size_t dimension, bool is_random_walk);

/* The acceptance rate of a random walk at its best scale. */
double predict_walk_acceptance(double level, size_t dimension);
