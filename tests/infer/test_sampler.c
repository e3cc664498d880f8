/* The chains have the right posterior, and their draws depend on nothing but the seed. */
#include <gsl/gsl_math.h>

#include "infer/algorithms/pmmh.h"
#include "synthetic_target.h"

static const char *const WIDE = "param x ~ normal(0, 10)\n";
static const double WIDE_SD = 0.99503719; /* sqrt(100 / 101) */

static double high_noise(const double *v)
{
    return 1.4 + 0 * v[0];
}

static double sloping_noise(const double *v)
{
    return 1 + 0.5 * tanh(v[0]);
}

static sampler_options with_proposal(uint64_t seed, sampler_proposal proposal, const double *matrix)
{
    sampler_options options = synthetic_target_options(seed);
    options.ess = 20000;
    options.proposal = proposal;
    options.covariance = matrix;
    return options;
}

TEST(every_proposal_is_exact_under_noise_that_varies)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, sloping_noise, .particles = 32});
    for (sampler_proposal kind = PROPOSAL_AUTO; kind <= PROPOSAL_FIXED; kind++) {
        sampler_report report =
            synthetic_target_fit(&t->target, with_proposal(1, kind, (double[]){5}), NULL);
        assert_true(report.converged && report.exact);
        assert_int_equal(report.independent_fraction > 0, kind == PROPOSAL_AUTO);
        assert_moments(report.summaries[0], 0, WIDE_SD);
        assert_near(report.loglik_sd, sloping_noise(report.loglik_sd_at), 0.25);
        free_report(&report);
    }
    synthetic_target_free(t);
}

TEST(refreshing_widens_the_posterior_and_says_so)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = WIDE, standard_normal, high_noise, .particles = 32});
    sampler_options options = with_proposal(1, PROPOSAL_FIXED, (double[]){5});
    options.inexact_refresh = true;
    sampler_report report = synthetic_target_fit(&t->target, options, NULL);
    assert_true(!report.exact && report.faults[FAULT_INEXACT]);
    assert_true(report.summaries[0].sd > 1.15);
    free_report(&report);
    synthetic_target_free(t);
}

/* With no data the posterior is the prior, which any slip in a Jacobian or a constant distorts. */
TEST(every_kind_of_support_keeps_its_prior)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param a ~ gamma(shape = 3, rate = 2)\n"
                                          "param b ~ beta(2, 5)\n"
                                          "param c ~ normal(0, 1) in (-inf, 0)\n"
                                          "param d ~ uniform(0, a)\n"
                                          "param e ~ exponential(1) in (b, inf)\n"
                                          "let f = a + b\n",
                                flat});
    double covariance[25] = {[0] = 0.5, [6] = 0.02, [12] = 0.3, [18] = 0.3, [24] = 0.8};
    for (sampler_proposal kind = PROPOSAL_AUTO; kind <= PROPOSAL_FIXED; kind++) {
        sampler_options options = with_proposal(2, kind, covariance);
        options.ess = 4000;
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        const sampler_summary *s = report.summaries;
        assert_moments(s[0], 1.5, sqrt(0.75));
        assert_moments(s[1], 2.0 / 7, sqrt(10.0 / 392));
        assert_moments(s[2], -sqrt(2 / M_PI), sqrt(1 - 2 / M_PI));
        assert_moments(s[3], 0.75, sqrt(1 - 0.75 * 0.75));
        assert_moments(s[4], 9.0 / 7, sqrt(1 + 10.0 / 392));
        assert_moments(s[5], 1.5 + 2.0 / 7, sqrt(0.75 + 10.0 / 392));
        free_report(&report);
    }
    synthetic_target_free(t);
}

/* A thin ridge, far out in a vague prior, with scales a million apart. */
static double ridge(const double *v)
{
    return -0.5 * (gsl_pow_2((v[0] - 3000) / 100) + gsl_pow_2((v[1] - v[0]) / 0.1) +
                   gsl_pow_2((v[2] - 5) / 1e-4));
}

TEST(finds_a_thin_ridge_from_the_prior_or_from_a_given_start)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param v[1..3] ~ normal(0, 1e6)\n", ridge, unit_noise});
    const double *starts[] = {NULL, (double[]){2900, 2901, 5.01}};
    for (int i = 0; i < 4; i++) {
        sampler_options options = synthetic_target_options(i);
        options.init = starts[i % 2];
        options.proposal = i < 2 ? PROPOSAL_AUTO : PROPOSAL_RAM;
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        assert_true(report.converged);
        assert_moments(report.summaries[1], 3000, 100);
        assert_moments(report.summaries[2], 5, 1e-4);
        assert_true(report.draws->run.evaluations < 300000);
        free_report(&report);
    }
    synthetic_target_free(t);
}

static double mostly_zero(const double *v)
{
    return v[0] > 3 ? 0 : -INFINITY;
}

TEST(starts_where_nearly_all_prior_draws_have_no_likelihood)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param x ~ normal(0, 1)\n", mostly_zero, unit_noise});
    sampler_report report = synthetic_target_fit(&t->target, synthetic_target_options(1), NULL);
    assert_true(report.converged);
    assert_moments(report.summaries[0], 3.283099, 0.265630);
    free_report(&report);
    synthetic_target_free(t);
}

TEST(no_start_is_a_failure_with_a_request_to_explain)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param x ~ uniform(0, 1)\n", mostly_zero, unit_noise});
    skua_error err;
    sampler_options options = synthetic_target_options(1);
    sampler *s = sampler_new(&t->target, &options, &err);
    for (sampler_slice slice; sampler_step(s, &slice, &err);)
        assert_int_equal(sampler_get_progress(s).phase, SAMPLER_SEARCHING);
    assert_int_equal(err.code, SKUA_ERR_FAILED);
    assert_contains(err.message, "no starting point");
    assert_true(sampler_get_draws(s)->findings.has_zero_point);
    assert_near(draw_set_get_point(sampler_get_draws(s), POINT_ZERO)[0], 0.5, 0.5);
    sampler_free(s);
    synthetic_target_free(t);
}

TEST(refuses_bad_options)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param x ~ beta(2, 2)\nparam y ~ normal(0, 1)\n", flat});
    const struct {
        sampler_options options;
        const char *message;
    } cases[] = {
        {{.init = (double[]){1, NAN}}, "x = 1 is not strictly between its prior's bounds, 0 and 1"},
        {{.proposal = PROPOSAL_FIXED, .covariance = (double[]){1, 2, 2, 1}}, "positive definite"},
        {{.proposal = PROPOSAL_FIXED, .covariance = (double[]){1, 0, 0.5, 1}}, "not symmetric"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sampler_options options =
            with_proposal(1, cases[i].options.proposal, cases[i].options.covariance);
        options.init = cases[i].options.init;
        skua_error err;
        assert_null(sampler_new(&t->target, &options, &err));
        assert_int_equal(err.code, SKUA_ERR_ARGUMENT);
        assert_contains(err.message, cases[i].message);
    }
    synthetic_target_free(t);
}

TEST(runs_with_every_parameter_fixed)
{
    synthetic_target *t = synthetic_target_new((synthetic_target_spec){
        .priors = WIDE, standard_normal, unit_noise, .fixed = (double[]){2}});
    sampler_report report = synthetic_target_fit(&t->target, synthetic_target_options(1), NULL);
    assert_true(report.converged);
    assert_true(report.summaries[0].mean == 2 && report.summaries[0].sd == 0);
    assert_in_range(report.iterations, 250, 5000);
    free_report(&report);
    synthetic_target_free(t);
}

TEST(warm_up_has_exactly_the_length_asked_for)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE, standard_normal, unit_noise});
    for (size_t length = 0; length < 1000; length += 333) {
        sampler_options options = synthetic_target_options(1);
        options.has_warmup = true;
        options.warmup = length;
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        assert_int_equal(report.warmup, length);
        assert_moments(report.summaries[0], 0, WIDE_SD);
        free_report(&report);
    }
    synthetic_target_free(t);
}

static text transition_of(sampler *s)
{
    text bytes = {0};
    pmmh_context *c = pmmh_get_context(s);
    serializer output = serializer_begin_save(&bytes);
    chain_kernel_serialize(&c->kernel, &output);
    estimator_option_serialize(&c->tuner.current, &c->evaluator.target.estimators, "", &output);
    return bytes;
}

static void assert_rebuilds(const target *t, const sampler_draw *draw, filter_settings settings)
{
    likelihood_estimate again;
    likelihood_request request = {draw->values, draw->key, settings};
    assert_true(t->likelihood.evaluate(t->likelihood.context, 1, &request, &again, NULL));
    assert_true(again.loglik == draw->loglik);
}

TEST(nothing_adapts_after_warm_up_and_each_estimate_is_kept)
{
    enum { ITERATIONS = 3000, CHAINS = 4 };
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE, standard_normal, unit_noise});
    for (sampler_proposal kind = PROPOSAL_AUTO; kind <= PROPOSAL_RAM; kind++) {
        skua_error err;
        sampler_options options = with_proposal(3, kind, NULL);
        options.iterations = ITERATIONS;
        sampler *s = sampler_new(&t->target, &options, &err);
        sampler_slice slice;
        while (sampler_get_progress(s).phase != SAMPLER_SAMPLING)
            assert_succeeds(sampler_step(s, &slice, &err), err);
        text before = transition_of(s);
        static double xs[CHAINS][ITERATIONS], logliks[CHAINS][ITERATIONS];
        while (sampler_get_progress(s).phase != SAMPLER_DONE) {
            assert_succeeds(sampler_step(s, &slice, &err), err);
            for (size_t k = 0; k < CHAINS * slice.count; k++) {
                size_t chain = k / slice.count, i = slice.first + k % slice.count;
                xs[chain][i] = slice.draws[k].values[0];
                logliks[chain][i] = slice.draws[k].loglik;
                assert_rebuilds(&t->target, &slice.draws[k], slice.settings);
                assert_int_equal(slice.draws[k].moved, i == 0 || xs[chain][i] != xs[chain][i - 1]);
                assert_true(slice.draws[k].moved || logliks[chain][i] == logliks[chain][i - 1]);
            }
        }
        text after = transition_of(s);
        assert_int_equal(before.length, after.length);
        assert_memory_equal(before.chars, after.chars, before.length);

        const draw_set *stored = sampler_get_draws(s);
        assert_in_range(stored->retained.count, 256, 512);
        assert_true(stored->retained.count / CHAINS * stored->stride >= ITERATIONS);
        for (size_t k = 0; k < stored->retained.count; k++) {
            sampler_draw draw = draw_set_get_draw(stored, k);
            assert_true(draw.values[0] == xs[k % CHAINS][k / CHAINS * stored->stride]);
            assert_rebuilds(&t->target, &draw, draw_set_get_settings(stored));
        }
        text_free(&before);
        text_free(&after);
        sampler_free(s);
    }
    synthetic_target_free(t);
}

TEST(threads_change_no_draw)
{
    digest first = {0};
    for (size_t threads = 1; threads <= 8; threads += 1 + 5 * (threads > 1)) {
        synthetic_target *t = synthetic_target_new((synthetic_target_spec){
            .priors = WIDE, standard_normal, unit_noise, .threads = threads});
        digest draws = {0};
        sampler_report report =
            synthetic_target_fit(&t->target, with_proposal(4, PROPOSAL_AUTO, NULL), &draws);
        if (threads == 1)
            first = draws;
        assert_memory_equal(&first, &draws, sizeof draws);
        free_report(&report);
        synthetic_target_free(t);
    }
}

static bool load_sampler(sampler *s, const char *bytes, size_t length)
{
    serializer input = serializer_begin_load(bytes, length);
    sampler_load_state(s, &input);
    serializer_end(&input);
    return !input.is_corrupt;
}

static sampler *reopen(sampler *s, const target *t, const sampler_options *options)
{
    skua_error err;
    text bytes = save_sampler(s);
    assert_true(bytes.length <= sampler_get_max_bytes(t, options));
    sampler_free(s);
    s = sampler_new(t, options, &err);
    assert_true(load_sampler(s, bytes.chars, bytes.length));
    text_free(&bytes);
    return s;
}

static double noisy_tail(const double *v)
{
    return v[0] > 1 ? 5 : 1;
}

static void assert_saving_changes_no_draw(synthetic_target_spec spec)
{
    synthetic_target *t = synthetic_target_new(spec);
    sampler_options options = synthetic_target_options(5);
    digest undisturbed = {0}, draws = {0};
    sampler_report expected = synthetic_target_fit(&t->target, options, &undisturbed);

    skua_error err;
    t->spec.failure_period = 2;
    sampler *s = sampler_new(&t->target, &options, &err);
    while (sampler_get_progress(s).phase != SAMPLER_DONE) {
        sampler_slice slice;
        if (sampler_step(s, &slice, &err))
            digest_add(&draws, &slice, options.chains);
        else
            assert_int_equal(err.code, SKUA_ERR_INTERRUPTED);
        s = reopen(s, &t->target, &options);
    }
    assert_memory_equal(&undisturbed, &draws, sizeof draws);
    sampler_report report;
    assert_succeeds(sampler_report_make(sampler_get_draws(s), &report, &err), err);
    assert_memory_equal(report.summaries, expected.summaries, sizeof *report.summaries);
    assert_int_equal(report.draws->run.evaluations, expected.draws->run.evaluations);
    sampler_report_free(&report);

    t->spec.failure_period = 0;
    options.ess = 4000;
    s = reopen(s, &t->target, &options);
    for (sampler_slice slice; sampler_get_progress(s).phase != SAMPLER_DONE;) {
        assert_succeeds(sampler_step(s, &slice, &err), err);
        digest_add(&draws, &slice, options.chains);
    }
    assert_int_equal(draws.discards, undisturbed.discards);
    assert_true(sampler_get_progress(s).ess >= 4000);
    free_report(&expected);
    sampler_free(s);
    synthetic_target_free(t);
}

static double narrow_second_mode(const double *v)
{
    return fmax(-0.5 * v[0] * v[0], log(3000) - 0.5 * gsl_pow_2((v[0] - 9) * 3000));
}

TEST(saving_at_every_step_and_interruptions_change_no_draw)
{
    assert_saving_changes_no_draw(
        (synthetic_target_spec){.priors = WIDE, standard_normal, noisy_tail});
    assert_saving_changes_no_draw((synthetic_target_spec){.priors = WIDE, narrow_second_mode});
}

/* With no data the posterior is the prior, here with scales down to where an effect rounds onto its
 * location. */
TEST(hierarchical_priors_keep_their_distribution_at_every_scale)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param log_tau ~ uniform(-60, 0)\n"
                                          "param mu ~ normal(5, 1)\n"
                                          "param a ~ normal(mu, exp(log_tau))\n"
                                          "param b ~ student_t(5, mu, exp(log_tau))\n"
                                          "param shape ~ uniform(1, 5)\n"
                                          "param c ~ gamma(shape = shape, rate = 2)\n"
                                          "param d ~ beta(shape, 6 - shape)\n"
                                          "param e ~ normal(0, shape) in (0, inf)\n"
                                          "param z[1..2] ~ normal(0, 1)\n"
                                          "let f = mu + shape * z[1]\n",
                                flat});
    for (sampler_proposal kind = PROPOSAL_AUTO; kind <= PROPOSAL_RAM; kind++) {
        sampler_options options = with_proposal(7, kind, NULL);
        options.ess = 4000;
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        const sampler_summary *s = report.summaries;
        assert_true(report.converged);
        assert_moments(s[0], -30, 60 / sqrt(12));
        assert_moments(s[2], 5, sqrt(1 + 1.0 / 120));
        assert_moments(s[4], 3, 4 / sqrt(12));
        assert_moments(s[5], 1.5, sqrt(0.75 + 1.0 / 3));
        assert_near(s[6].mean, 0.5, 4 * s[6].mcse);
        assert_near(s[7].mean, 3 * sqrt(2 / M_PI), 4 * s[7].mcse);
        assert_moments(s[8], 0, 1);
        free_report(&report);
    }
    synthetic_target_free(t);
}

TEST(a_state_of_the_wrong_length_or_shape_is_refused)
{
    synthetic_target *t =
        synthetic_target_new((synthetic_target_spec){.priors = WIDE, standard_normal});
    skua_error err;
    sampler_options options = synthetic_target_options(1);
    sampler *s = sampler_new(&t->target, &options, &err);
    text bytes = save_sampler(s);
    sampler_free(s);
    const size_t lengths[] = {0, bytes.length / 2, bytes.length - 8, bytes.length + 1,
                              bytes.length};
    for (size_t i = 0; i < 5; i++) {
        options.chains = lengths[i] == bytes.length ? 3 : 4;
        s = sampler_new(&t->target, &options, &err);
        assert_false(load_sampler(s, bytes.chars, lengths[i]));
        sampler_free(s);
    }
    text_free(&bytes);
    synthetic_target_free(t);
}

static double autoregression(const double *v, int count)
{
    double sum = v[0] * v[0];
    for (int i = 1; i < count; i++)
        sum += gsl_pow_2(v[i] - 0.8 * v[i - 1]) / 0.36;
    return -0.5 * sum;
}

static double correlated_24(const double *v)
{
    return autoregression(v, 24);
}

TEST(with_many_parameters_the_default_needs_no_more_than_the_walk)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param v[1..24] ~ uniform(-30, 30)\n", correlated_24});
    size_t evaluations[2];
    for (sampler_proposal kind = PROPOSAL_AUTO; kind <= PROPOSAL_RAM; kind++) {
        sampler_options options = synthetic_target_options(6);
        options.proposal = kind;
        sampler_report report = synthetic_target_fit(&t->target, options, NULL);
        assert_true(report.converged);
        assert_moments(report.summaries[11], 0, 1);
        evaluations[kind] = report.draws->run.evaluations;
        free_report(&report);
    }
    assert_true(evaluations[PROPOSAL_AUTO] <= evaluations[PROPOSAL_RAM]);
    synthetic_target_free(t);
}

static double correlated_41(const double *v)
{
    return autoregression(v, 41);
}

TEST(the_cost_left_is_never_far_too_low)
{
    synthetic_target *t = synthetic_target_new(
        (synthetic_target_spec){.priors = "param v[1..41] ~ normal(0, 30)\n", correlated_41});
    skua_error err;
    sampler_options options = synthetic_target_options(1);
    sampler *s = sampler_new(&t->target, &options, &err);
    /* The least final cost that any prediction allows, if it is a quarter of the truth. */
    double max_final_cost = INFINITY;
    size_t warmup_predictions = 0;
    sampler_progress now;
    for (sampler_slice slice; (now = sampler_get_progress(s)).phase != SAMPLER_DONE;) {
        if (now.phase != SAMPLER_SAMPLING && !isnan(now.cost_left)) {
            max_final_cost = fmin(max_final_cost, now.cost_done + 4 * now.cost_left);
            warmup_predictions++;
        }
        assert_succeeds(sampler_step(s, &slice, &err), err);
    }
    assert_true(warmup_predictions > 0 && now.cost_done < max_final_cost);
    sampler_free(s);
    synthetic_target_free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_proposal_is_exact_under_noise_that_varies),
        cmocka_unit_test(refreshing_widens_the_posterior_and_says_so),
        cmocka_unit_test(every_kind_of_support_keeps_its_prior),
        cmocka_unit_test(finds_a_thin_ridge_from_the_prior_or_from_a_given_start),
        cmocka_unit_test(starts_where_nearly_all_prior_draws_have_no_likelihood),
        cmocka_unit_test(no_start_is_a_failure_with_a_request_to_explain),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(runs_with_every_parameter_fixed),
        cmocka_unit_test(warm_up_has_exactly_the_length_asked_for),
        cmocka_unit_test(nothing_adapts_after_warm_up_and_each_estimate_is_kept),
        cmocka_unit_test(threads_change_no_draw),
        cmocka_unit_test(saving_at_every_step_and_interruptions_change_no_draw),
        cmocka_unit_test(hierarchical_priors_keep_their_distribution_at_every_scale),
        cmocka_unit_test(the_cost_left_is_never_far_too_low),
        cmocka_unit_test(a_state_of_the_wrong_length_or_shape_is_refused),
        cmocka_unit_test(with_many_parameters_the_default_needs_no_more_than_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
