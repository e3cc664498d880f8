#include "infer/tuning/noise.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_math.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>

static const struct noise_config {
    double gap_at_zero, saturation_level, proposal_misfit, upper_tail_fraction, max_walk_level,
        walk_iterations, max_acceptance_level, low_dimension_gain;
} CONFIG = {
    .gap_at_zero = 12,      /* nats that two estimates are taken to differ by when either is 0 */
    .saturation_level = 3,  /* sd above which the mean of tanh hardly grows */
    .proposal_misfit = 0.4, /* sd of noise that costs as much as a fitted proposal's error */
    .upper_tail_fraction = 0.87, /* of the level: filters' noise is skewed to the harmless side */
    .max_walk_level = 6,         /* sd above which rejection outweighs a walk's diffusion */
    .walk_iterations = 3.3, /* per dimension and effective draw (Roberts, Gelman and Gilks 1997) */
    .max_acceptance_level = 3, /* sd; a lower target acceptance rate could not be measured */
    .low_dimension_gain = 0.9, /* raises 0.234 to the optimum of 0.44 in one dimension */
};

/* The mean of tanh(|x - y| / 2) for two normal draws with this sd. */
static double get_expected_contrast(double sd)
{
    enum { NODES = 60 };
    const double step = 0.08;
    double sum = 0;
    for (int i = 0; i < NODES; i++) {
        double z = (i + 0.5) * step;
        sum += 2 * step * gsl_ran_ugaussian_pdf(z) * tanh(z * sd * M_SQRT1_2);
    }
    return sum;
}

/* tanh(|x - y| / 2) is the difference of two likelihoods over their sum. Where it saturates, the
 * median gap says more: it is 0.954 sds. */
double estimate_noise_level(const double *logliks, size_t count, size_t repeats)
{
    double gaps[NOISE_MAX_PAIRS];
    size_t pairs = 0;
    double contrast = 0;
    for (size_t lag = 1; lag < repeats; lag++) {
        for (size_t i = 0; i < count * repeats && pairs < NOISE_MAX_PAIRS; i++) {
            if (i % repeats + lag >= repeats)
                continue;
            double gap = fabs(logliks[i] - logliks[i + lag]);
            gaps[pairs] = isfinite(gap) ? gap : CONFIG.gap_at_zero;
            contrast += tanh(gaps[pairs++] / 2);
        }
    }
    if (contrast == 0)
        return 0;
    contrast /= (double)pairs;
    if (contrast > get_expected_contrast(CONFIG.saturation_level))
        return fmax(CONFIG.saturation_level, gsl_stats_median(gaps, 1, pairs) / 0.954);
    double level = contrast * M_SQRTPI;
    for (int i = 0; i < 8; i++)
        level *= contrast / get_expected_contrast(level);
    return level;
}

double estimate_noise_sd(const double *logliks, size_t count, size_t repeats)
{
    double squares = 0;
    double freedom = 0;
    for (size_t i = 0; i < count; i++) {
        double mean = 0;
        double n = 0;
        for (const double *x = &logliks[i * repeats]; x < &logliks[(i + 1) * repeats]; x++) {
            if (*x == -INFINITY)
                continue;
            double change = *x - mean;
            mean += change / ++n;
            squares += change * (*x - mean);
        }
        freedom += fmax(n - 1, 0);
    }
    return freedom > 0 ? sqrt(squares / freedom) : CONFIG.gap_at_zero;
}

/* With proposals drawn from the posterior itself (Pitt, Silva, Giordani and Kohn 2012). */
static double get_log_autocorrelation_time(double sd)
{
    if (sd > 4)
        return M_LN2 + sd * sd;
    const double step = 0.25;
    double sum = 0;
    for (int i = -24; i <= 40; i++) {
        double z = i * step;
        double acceptance =
            gsl_cdf_ugaussian_Q(z + sd) + exp(-sd * (z + sd / 2)) * gsl_cdf_ugaussian_P(z);
        sum += step * gsl_ran_ugaussian_pdf(z) * (2 / acceptance - 1);
    }
    return log(sum);
}

/* In many dimensions, at a scale of 2.4 (Sherlock, Thiery, Roberts and Rosenthal 2015). */
static double get_limiting_acceptance(double level)
{
    return 2 * gsl_cdf_ugaussian_Q(sqrt(2.4 * 2.4 + 2 * level * level) / 2);
}

double predict_log_inefficiency(double level, size_t dimension, bool is_random_walk)
{
    if (!is_random_walk || level > CONFIG.max_walk_level)
        return get_log_autocorrelation_time(
            hypot(CONFIG.upper_tail_fraction * level, CONFIG.proposal_misfit));
    double diffusion = CONFIG.walk_iterations * (double)dimension * get_limiting_acceptance(0) /
                       get_limiting_acceptance(level);
    return log(diffusion + exp(get_log_autocorrelation_time(level)));
}

double predict_walk_acceptance(double level, size_t dimension)
{
    return get_limiting_acceptance(fmin(level, CONFIG.max_acceptance_level)) *
           (1 + CONFIG.low_dimension_gain / fmax((double)dimension, 1));
}
