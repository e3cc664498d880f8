/* The chain's stored log-likelihoods are biased high and fresh ones low, so mean(D) takes large new
 * filters. Few are needed, because the approximation predicts most of D's variation between draws
 * and is known at all of them. */
#include <gsl/gsl_math.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/criteria_inputs.h"
#include "numeric/chain_summary.h"
#include "target/point_evaluator.h"

static const struct deviance_config {
    size_t pilot_points, noisy_points, parameters_per_increment, exact_points, center_points,
        max_growth, max_extra_particles, runs_per_thread;
    double bias_margin, min_multiplier, max_multiplier, particle_multiple;
} CONFIG = {
    .pilot_points = 16,  /* draws at which the particle count is tuned */
    .noisy_points = 192, /* draws, and as many again for each parameters_per_increment */
    .parameters_per_increment = 12,
    .exact_points = 1024,        /* draws, for a likelihood without noise */
    .center_points = 24,         /* evaluations at the posterior mean */
    .max_growth = 256,           /* times the fit's particle count */
    .max_extra_particles = 1024, /* added to that */
    .bias_margin = 0.6,          /* the fraction of DEVIANCE_MAX_BIAS that an increase aims at */
    .min_multiplier = 1.5,       /* of the particle count, in one increase */
    .max_multiplier = 4,
    .particle_multiple = 16, /* a multiple of every vector width */
    .runs_per_thread = 16,   /* between progress reports */
};

/* Two filters at each point. The log of their mean, less the mean of their logs, is to first order
 * the former's own bias: the jackknife. */
typedef struct {
    point_evaluator evaluator;
    double *run_logliks; /* by point, then filter */
    double *loglik, *control;
    filter_settings settings;
    size_t rounds;
} deviance_workspace;

static bool run_filters(const posterior *p, deviance_workspace *e, size_t point_count,
                        size_t copies, const double *center, skua_error *err)
{
    const population *trials = &e->evaluator.trials;
    sk_key key = sk_key_child(p->key, NOISE_DEVIANCE, e->rounds++);
    size_t total = point_count * copies;
    for (size_t first = 0; first < total; first += trials->capacity) {
        size_t count = GSL_MIN(total - first, trials->capacity);
        for (size_t i = 0; i < count; i++) {
            size_t index = posterior_get_draw_index(p, point_count, (first + i) / copies);
            *get_member(trials, i) =
                (evaluated_point){.loglik = NAN, .key = sk_key_child(key, 0, first + i)};
            memcpy(get_member_values(trials, i),
                   center ? center : draw_set_get_draw(p->draw_set, index).values,
                   prior_value_count(trials->prior) * sizeof(double));
        }
        if (!posterior_report_progress(p, "estimating DIC", (double)first / (double)total, err) ||
            !evaluate_trials(&e->evaluator, count, e->settings, err))
            return false;
        for (size_t i = 0; i < count; i++)
            e->run_logliks[first + i] = get_member(trials, i)->loglik;
    }
    return true;
}

/* At `count` draws, or if `center` is not NULL that many times there. Gives the mean bias of D. */
static bool evaluate_points(const posterior *p, deviance_workspace *e, size_t count,
                            const double *center, double *bias, skua_error *err)
{
    size_t copies = posterior_is_noisy(p) ? 2 : 1;
    if (!run_filters(p, e, count, copies, center, err))
        return false;

    *bias = 0;
    for (size_t i = 0; i < count; i++) {
        double pair[2] = {e->run_logliks[i * copies], e->run_logliks[i * copies + copies - 1]};
        double pooled = sample_log_mean_exp(pair, 2).value;
        bool are_finite = isfinite(pair[0] + pair[1]);
        double shortfall = are_finite ? pooled - (pair[0] + pair[1]) / 2 : 0;
        e->loglik[i] = pooled + shortfall;
        *bias += are_finite ? 2 * shortfall / (double)count : INFINITY;
    }
    return true;
}

/* The bias falls as 1 / N once it is small, and faster before. False if N can rise no further. */
static bool increase_particles(const posterior *p, double bias, filter_settings *settings)
{
    size_t max_particles = draw_set_get_settings(p->draw_set).particles * CONFIG.max_growth +
                           CONFIG.max_extra_particles;
    if (!posterior_is_noisy(p) || settings->particles >= max_particles)
        return false;
    double factor =
        fmin(fmax(bias / (CONFIG.bias_margin * DEVIANCE_MAX_BIAS), CONFIG.min_multiplier),
             CONFIG.max_multiplier);
    settings->particles =
        (size_t)fmin(ceil((double)settings->particles * factor / CONFIG.particle_multiple) *
                         CONFIG.particle_multiple,
                     (double)max_particles);
    return true;
}

static bool evaluate_draws(const posterior *p, deviance_workspace *e, size_t count, double *bias,
                           skua_error *err)
{
    do {
        if (!evaluate_points(p, e, CONFIG.pilot_points, NULL, bias, err))
            return false;
    } while (*bias > CONFIG.bias_margin * DEVIANCE_MAX_BIAS &&
             increase_particles(p, *bias, &e->settings));
    do {
        if (!evaluate_points(p, e, count, NULL, bias, err))
            return false;
    } while (*bias > DEVIANCE_MAX_BIAS && increase_particles(p, *bias, &e->settings));
    return true;
}

/* The mean of the control over all draws, with the chains' own Monte Carlo error. */
static bool estimate_control_mean(const posterior *p, const criteria_inputs *a,
                                  sample_estimate *mean, double *ess_fraction)
{
    const double **chain = (const double **)calloc(p->draw_set->chain_count, sizeof *chain);
    stats_workspace w = {0};
    double ess = NAN;
    for (size_t c = 0; chain && c < p->draw_set->chain_count; c++)
        chain[c] = a->implied_loglik + c;
    chain_draws draws = {chain, p->draw_set->chain_count,
                         p->draw_set->retained.count / p->draw_set->chain_count,
                         p->draw_set->chain_count};
    bool ok = chain && chains_estimate_ess_mean(&draws, &w, &ess);
    stats_workspace_free(&w);
    free((void *)chain);
    ess = fmin(ess, (double)p->draw_set->retained.count);
    sample_moments all = sample_compute_moments(a->implied_loglik, p->draw_set->retained.count);
    *mean = (sample_estimate){all.mean, all.sd / sqrt(ess)};
    *ess_fraction = ess / (double)p->draw_set->retained.count;
    return ok;
}

/* The regression estimator of the posterior mean of the log-likelihood. */
static bool estimate_mean_loglik(const posterior *p, const criteria_inputs *a,
                                 deviance_workspace *e, size_t count, sample_estimate *mean,
                                 skua_error *err)
{
    sample_estimate control;
    double ess_fraction, n = (double)count, covariance = 0;
    if (!estimate_control_mean(p, a, &control, &ess_fraction))
        return error_out_of_memory(err);
    for (size_t i = 0; i < count; i++)
        e->control[i] = a->implied_loglik[posterior_get_draw_index(p, count, i)];
    sample_moments x = sample_compute_moments(e->control, count),
                   y = sample_compute_moments(e->loglik, count);
    for (size_t i = 0; i < count; i++)
        covariance += (e->control[i] - x.mean) * (e->loglik[i] - y.mean) / (n - 1);
    double slope = x.sd > 0 ? covariance / (x.sd * x.sd) : 0;
    double residual = fmax(y.sd * y.sd - slope * covariance, 0);
    double independent = fmin(n, ess_fraction * (double)p->draw_set->retained.count);
    *mean = (sample_estimate){y.mean + slope * (control.value - x.mean),
                              hypot(sqrt(residual / independent), slope * control.se)};
    return true;
}

static bool estimate_center_loglik(const posterior *p, deviance_workspace *e, double *scratch,
                                   sample_estimate *loglik, skua_error *err)
{
    const prior *pr = p->target->prior;
    for (size_t slot = 0; slot < prior_param_count(pr); slot++)
        scratch[slot] = p->summaries[slot].mean;
    *loglik = (sample_estimate){NAN, NAN};
    if (!isfinite(prior_at_params(pr, scratch, scratch + prior_value_count(pr), scratch).declared))
        return true;
    double bias;
    if (!evaluate_points(p, e, CONFIG.center_points, scratch, &bias, err))
        return false;
    size_t runs = (posterior_is_noisy(p) ? 2 : 1) * CONFIG.center_points;
    sample_estimate pooled = sample_log_mean_exp(e->run_logliks, runs);
    if (isfinite(pooled.value))
        *loglik = pooled;
    return true;
}

bool deviance_estimate_from(const posterior *p, const criteria_inputs *a, deviance_estimate *result,
                            skua_error *err)
{
    const prior *pr = p->target->prior;
    bool is_noisy = posterior_is_noisy(p);
    size_t count =
        is_noisy ? CONFIG.noisy_points * (1 + prior_dimension(pr) / CONFIG.parameters_per_increment)
                 : CONFIG.exact_points;
    arena memory = {0};
    deviance_workspace e = {.run_logliks = ARENA_NEW(&memory, double, 2 * count),
                            .loglik = ARENA_NEW(&memory, double, count),
                            .control = ARENA_NEW(&memory, double, count),
                            .settings = draw_set_get_settings(p->draw_set)};
    point_evaluator_init(&e.evaluator, p->target,
                         CONFIG.runs_per_thread * pool_get_thread_count(p->target->threads),
                         &memory);
    double *scratch = ARENA_NEW(&memory, double, 2 * prior_value_count(pr) + 1), bias;
    sample_estimate mean, center;
    bool ok = (!memory.is_exhausted || error_out_of_memory(err)) &&
              evaluate_draws(p, &e, count, &bias, err) &&
              estimate_mean_loglik(p, a, &e, count, &mean, err) &&
              estimate_center_loglik(p, &e, scratch, &center, err);
    arena_free(&memory);
    if (ok)
        *result = (deviance_estimate){
            .dic = 2 * center.value - 4 * mean.value,
            .dic_se = hypot(2 * center.se, 4 * mean.se),
            .p_d = 2 * (center.value - mean.value),
            .p_d_se = 2 * hypot(center.se, mean.se),
            .bias = bias,
            .particles = is_noisy ? e.settings.particles : 0,
        };
    return ok;
}
