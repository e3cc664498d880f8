/* No run may be trusted with a wrong mean, and correct runs must be trusted. */
#include "base/advice.h"
#include "synthetic_target.h"

enum { SEEDS = 20 };

static const char *const WIDE = "param x ~ normal(0, 10)\n";
static const char *const WIDE_PAIR = "param x ~ normal(0, 10)\nparam y ~ normal(0, 10)\n";

/* Returns how many runs were trusted. */
static int fit_seeds(const target *t, sampler_options options, double mean)
{
    int trusted = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        options.key = sk_key_from_seed(seed);
        sampler_report report = synthetic_target_fit(t, options, NULL);
        if (report.trusted)
            assert_near(report.summaries[0].mean, mean, 4 * report.summaries[0].mcse);
        trusted += report.trusted;
        free_report(&report);
    }
    return trusted;
}

static double normal_pair(const double *v)
{
    return -0.5 * (v[0] * v[0] + v[1] * v[1]);
}

static double noisy_tail(const double *v)
{
    return v[0] > 1 ? 5 : 1;
}

static double noisy_far_tail(const double *v)
{
    return v[0] > 1.6 ? 6 : 1;
}

TEST(more_particles_uncover_a_noisy_tail)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE_PAIR, normal_pair, noisy_tail});
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 0) >= SEEDS - 2);
    t->spec.noise = noisy_far_tail;
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 0) >= SEEDS - 2);
    synthetic_target_free(t);
}

TEST(a_tail_that_stays_noisy_is_not_trusted)
{
    synthetic_target *t = synthetic_target_new((synthetic_target_spec){
        .priors = WIDE_PAIR, normal_pair, noisy_tail, .has_constant_noise = true});
    sampler_options options = synthetic_target_options(1);
    options.max_iterations = 20000;
    assert_int_equal(fit_seeds(&t->target, options, 0), 0);
    t->spec.has_constant_noise = false;
    t->target.estimators.fixed_particles = 32;
    assert_int_equal(fit_seeds(&t->target, options, 0), 0);
    sampler_report report = synthetic_target_fit(&t->target, options, NULL);
    assert_int_equal(report.settings.particles, 32);
    assert_false(report.converged);
    assert_fault(&report, FAULT_MISSED_MASS, OPTION("particles"));
    free_report(&report);
    synthetic_target_free(t);
}

static double even_noise(const double *v)
{
    (void)v;
    return 1.9;
}

TEST(even_noise_hides_nothing)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE_PAIR, normal_pair, even_noise, .particles = 32});
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 0) >= SEEDS - 2);
    synthetic_target_free(t);
}

/* Every row's weight has mean 1, so the posterior is the prior, whatever `scale` does to the noise.
 * Returns how many runs were trusted. */
static int fit_real_filter(const char *scale, int rows)
{
    text model = {0}, data = {0};
    text_printf(&model,
                "param x ~ normal(0, 1)\nlet s = %s\n"
                "initial { z ~ normal(0, 1) }\nstep { z ~ normal(0, 1) }\n"
                "observe { logdensity y = s * z - s^2 / 2 }\n",
                scale);
    text_printf(&data, "time,y\n");
    for (int row = 1; row <= rows; row++)
        text_printf(&data, "%d,0\n", row);
    test_problem p = create_problem((problem_text){
        .model = model.chars, .data = data.chars, .set = (lang_override[]){{"x", 0}, {0}}});
    model_target f = model_target_open(p.ssm, SKUA_FILTER_BOOTSTRAP);
    sampler_options options = synthetic_target_options(0);
    options.max_iterations = 5000;
    int trusted = fit_seeds(&f.target, options, 0);
    model_target_close(&f);
    problem_close(&p);
    text_free(&model);
    text_free(&data);
    return trusted;
}

/* A real filter's noise is not lognormal: here the tail's estimate rests on one particle. */
TEST(a_tail_that_defeats_the_filter_is_not_trusted)
{
    assert_int_equal(fit_real_filter("if x > 1 then 7 else 1.5", 2), 0);
    assert_int_equal(fit_real_filter("if x > 1 then 5 else 1", 10), 0);
}

TEST(a_tail_that_more_particles_resolve_is_trusted)
{
    assert_true(fit_real_filter("if x > 1 then 2.2 else 0.8", 10) >= SEEDS - 5);
}

/* Masses of 0.3 and 0.7, after the prior, some 50 sds apart. */
static double two_modes(const double *v)
{
    double narrow =
        log(0.3 / (0.1 * 0.1)) - (pow(v[0] + 5, 2) + pow(v[1] - 2, 2)) / (2 * 0.1 * 0.1);
    double broad = log(0.7 / (0.2 * 0.2)) - (pow(v[0] - 5, 2) + pow(v[1] + 2, 2)) / (2 * 0.2 * 0.2);
    return fmax(narrow, broad) + (v[0] * v[0] + v[1] * v[1]) / 200;
}

TEST(the_fitted_proposal_weighs_two_modes)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE_PAIR, two_modes, unit_noise});
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 2) >= SEEDS - 1);
    synthetic_target_free(t);
}

TEST(a_walk_that_cannot_cross_says_so)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE_PAIR, two_modes});
    sampler_options options = synthetic_target_options(1);
    options.proposal = PROPOSAL_RAM;
    for (options.chains = 1; options.chains <= 4; options.chains *= 4) {
        assert_int_equal(fit_seeds(&t->target, options, 2), 0);
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        assert_fault(&report, FAULT_MODES, OPTION_VALUE("proposal", "auto"));
        assert_true(report.iterations < options.max_iterations / 5);
        free_report(&report);
    }
    synthetic_target_free(t);
}

static double high_noise(const double *v)
{
    (void)v;
    return 6;
}

TEST(chains_that_stick_say_where)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, high_noise, .particles = 32});
    sampler_options options = synthetic_target_options(1);
    options.iterations = 2000;
    sampler_report report = synthetic_target_fit(&t->target, options, NULL);
    assert_false(report.trusted);
    assert_fault(&report, FAULT_STUCK, "at x = ");
    assert_fault(&report, FAULT_STUCK, "more " OPTION("particles"));
    free_report(&report);
    synthetic_target_free(t);
}

TEST(a_limit_distrusts_but_a_fixed_length_does_not)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE, standard_normal});
    sampler_options options = synthetic_target_options(1);
    options.ess = 1e5;
    options.max_iterations = 1001;
    sampler_report report = synthetic_target_fit(&t->target, options, NULL);
    assert_int_equal(report.iterations, 1001);
    assert_true(!report.trusted && report.faults[FAULT_ITERATION_LIMIT]);
    free_report(&report);

    options.iterations = 1001;
    report = synthetic_target_fit(&t->target, options, NULL);
    assert_int_equal(report.iterations, 1001);
    assert_true(report.trusted && !report.converged && report.faults[FAULT_LOW_ESS]);
    free_report(&report);
    synthetic_target_free(t);
}

static double current_noise;

static double changing_noise(const double *v)
{
    (void)v;
    return current_noise;
}

TEST(poor_tuning_restarts_warm_up_with_more_particles)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, changing_noise});
    skua_error err;
    sampler_options options = synthetic_target_options(1);
    sampler *s = sampler_new(&t->target, &options, &err);
    digest draws = {0};
    size_t tuned = 0;
    current_noise = 1;
    while (sampler_get_progress(s).phase != SAMPLER_DONE) {
        sampler_slice slice;
        double previous_ess = sampler_get_progress(s).ess;
        assert_succeeds(sampler_step(s, &slice, &err), err);
        /* One test is not enough: a single long rejection run can ruin it. */
        assert_false(slice.discard && isnan(previous_ess));
        digest_add(&draws, &slice, options.chains);
        if (slice.count && !tuned) {
            tuned = slice.settings.particles;
            current_noise = 4;
        }
    }
    sampler_report report;
    assert_succeeds(sampler_report_make(sampler_get_draws(s), &report, &err), err);
    assert_in_range(report.draws->run.restart.count, 1, 2);
    assert_int_equal(draws.discards, report.draws->run.restart.count);
    assert_int_equal(draws.iterations, report.iterations);
    assert_true(report.settings.particles > tuned);
    assert_true(report.converged && report.faults[FAULT_RESTARTED]);
    assert_moments(report.summaries[0], 0, sqrt(100.0 / 101));
    sampler_report_free(&report);
    sampler_free(s);
    synthetic_target_free(t);
}

TEST(twisting_that_misses_a_mode_of_the_states_is_dropped_or_distrusted)
{
    test_problem p = create_problem((problem_text){
        .model = "param s ~ lognormal(0, 0.5)\n"
                 "initial { x ~ normal(0.5, 1) }\nstep { x ~ normal(0.5 * x + 0.2, s) }\n"
                 "observe { y ~ normal(x^2, 0.7) }\n",
        .data = "time,y\n1,2\n2,3.1\n3,0.4\n4,1.8\n5,2.5\n",
        .set = (lang_override[]){{"s", 1}, {0}}});
    for (skua_filter kind = SKUA_FILTER_AUTO; kind <= SKUA_FILTER_TWISTED; kind += 2) {
        model_target f = model_target_open(p.ssm, kind);
        sampler_options options = synthetic_target_options(1);
        options.iterations = 2000;
        sampler_report report = synthetic_target_fit(&f.target, options, NULL);
        if (kind == SKUA_FILTER_AUTO)
            assert_true(report.trusted && report.settings.kind == SKUA_FILTER_BOOTSTRAP);
        else
            assert_true(!report.trusted && report.faults[FAULT_VALIDATION]);
        free_report(&report);
        model_target_close(&f);
    }
    problem_close(&p);
}

/* A spike with 70% of the posterior and a millionth of the prior, on a slope that only a climb
 * from nearby can follow. */
static double spike_beside_a_broad_mode(const double *v)
{
    double broad = log(0.3 / 4) - (pow(v[0] + 3, 2) + v[1] * v[1]) / 8;
    double squares = (pow(v[0] - 6, 2) + pow(v[1] - 5, 2)) / (0.01 * 0.01);
    double spike = log(0.7 / (0.01 * 0.01)) - 4 * log1p(squares / 6);
    return log(exp(broad) + exp(spike)) + (v[0] * v[0] + v[1] * v[1]) / 200;
}

TEST(a_mode_that_tempering_misses_is_found_by_climbing)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param x ~ normal(0, 10)\nparam y ~ normal(0, 10)\n"
                                          "let is_positive = x > 0\n",
                                spike_beside_a_broad_mode,
                                .is_cheap = true});
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 0.3 * -3 + 0.7 * 6) >=
                SEEDS - 1);
    synthetic_target_free(t);
}

/* A thousandth of the posterior, 400 sds away: missing it moves the mean by 13 standard errors. */
static double light_distant_mode(const double *v)
{
    return fmax(log(0.999) - pow(v[0] / 0.02, 2) / 2, log(0.001) - pow((v[0] - 8) / 0.02, 2) / 2) +
           v[0] * v[0] / 200;
}

TEST(sampling_goes_on_until_a_light_mode_has_been_visited)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE, light_distant_mode});
    assert_true(fit_seeds(&t->target, synthetic_target_options(0), 0.008) >= SEEDS - 1);
    synthetic_target_free(t);
}

static double unknown_above;

static bool is_above_limit(const double *v)
{
    return v[0] > unknown_above;
}

TEST(an_unknown_likelihood_matters_only_beside_the_posterior)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, .is_unknown = is_above_limit});
    unknown_above = 2;
    assert_int_equal(fit_seeds(&t->target, synthetic_target_options(0), 0), 0);
    sampler_report report = synthetic_target_fit(&t->target, synthetic_target_options(1), NULL);
    assert_fault(&report, FAULT_UNKNOWN_WEIGHT, "unknown at x = 2");
    free_report(&report);
    unknown_above = 4.5;
    assert_int_equal(fit_seeds(&t->target, synthetic_target_options(0), 0), SEEDS);
    synthetic_target_free(t);
}

static double overwhelming_noise(const double *v)
{
    return 3000 + 0 * v[0];
}

TEST(a_fit_that_needs_too_many_particles_stops_early)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, overwhelming_noise});
    sampler_report report = synthetic_target_fit(&t->target, synthetic_target_options(1), NULL);
    assert_false(report.trusted);
    assert_fault(&report, FAULT_INFEASIBLE, "too noisy");
    assert_in_range(report.draws->run.evaluations, 1, 20000);
    free_report(&report);
    synthetic_target_free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_particles_uncover_a_noisy_tail),
        cmocka_unit_test(a_tail_that_stays_noisy_is_not_trusted),
        cmocka_unit_test(even_noise_hides_nothing),
        cmocka_unit_test(a_tail_that_defeats_the_filter_is_not_trusted),
        cmocka_unit_test(a_tail_that_more_particles_resolve_is_trusted),
        cmocka_unit_test(the_fitted_proposal_weighs_two_modes),
        cmocka_unit_test(a_walk_that_cannot_cross_says_so),
        cmocka_unit_test(a_mode_that_tempering_misses_is_found_by_climbing),
        cmocka_unit_test(sampling_goes_on_until_a_light_mode_has_been_visited),
        cmocka_unit_test(an_unknown_likelihood_matters_only_beside_the_posterior),
        cmocka_unit_test(a_fit_that_needs_too_many_particles_stops_early),
        cmocka_unit_test(chains_that_stick_say_where),
        cmocka_unit_test(a_limit_distrusts_but_a_fixed_length_does_not),
        cmocka_unit_test(poor_tuning_restarts_warm_up_with_more_particles),
        cmocka_unit_test(twisting_that_misses_a_mode_of_the_states_is_dropped_or_distrusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
