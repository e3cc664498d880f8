#include "synthetic_target.h"

#include <gsl/gsl_errno.h>
#include <xxhash.h>

static void *open_toy(void *context, skua_error *err)
{
    (void)err;
    return context;
}

static void close_toy(void *workspace)
{
    (void)workspace;
}

static bool run_toy(void *workspace, const likelihood_request *request,
                    likelihood_estimate *estimate, skua_error *err)
{
    (void)err;
    const synthetic_target_spec *spec = workspace;
    double particles = spec->noise ? (double)request->settings.particles : 32;
    double sd = spec->noise ? spec->noise(request->values) : 0;
    if (!spec->has_constant_noise)
        sd *= sqrt(32 / particles);
    rng r;
    rng_start(&r, request->key);
    *estimate = (likelihood_estimate){.loglik = spec->loglik(request->values) +
                                                sd * rng_normal(&r) - sd * sd / 2,
                                      .cost = spec->is_cheap ? 500 : 2000 * particles};
    if (spec->is_unknown && spec->is_unknown(request->values))
        *estimate = (likelihood_estimate){.loglik = -INFINITY, .unknown_weight = 1};
    return true;
}

static bool run_or_fail(void *context, size_t count, const likelihood_request *requests,
                        likelihood_estimate *estimates, skua_error *err)
{
    synthetic_target *t = context;
    if (t->spec.failure_period && ++t->batches == t->spec.failure_period) {
        t->batches = 0;
        t->spec.failure_period++;
        return error_set(err, SKUA_ERR_INTERRUPTED, "interrupted");
    }
    likelihood_evaluator inner = threaded_evaluator_interface(t->batch);
    return inner.evaluate(inner.context, count, requests, estimates, err);
}

synthetic_target *synthetic_target_new(synthetic_target_spec spec)
{
    gsl_set_error_handler_off();
    skua_error err;
    synthetic_target *t = calloc(1, sizeof *t);
    t->spec = spec;
    lang_input input = {.file = "toy.skua",
                        .source = spec.priors,
                        .length = strlen(spec.priors),
                        .declarations_only = true};
    assert_succeeds(t->model = lang_compile(&input, &err), err);
    assert_succeeds(t->ssm = ssm_new(t->model, NULL, false, NULL, &err), err);
    assert_succeeds(t->prior = prior_new(t->ssm, spec.fixed, &err), err);
    assert_succeeds(t->threads = pool_new(spec.threads ? spec.threads : 1, &err), err);
    likelihood source = {&t->spec, open_toy, run_toy, close_toy};
    assert_succeeds(t->batch = threaded_evaluator_new(source, t->threads, &err), err);
    filter_settings settings = {.kind = spec.noise ? SKUA_FILTER_BOOTSTRAP : SKUA_FILTER_KALMAN,
                                .particles = spec.particles};
    t->target = (target){t->prior, {t, run_or_fail}, list_estimators(settings), t->threads};
    return t;
}

void synthetic_target_free(synthetic_target *t)
{
    threaded_evaluator_free(t->batch);
    pool_free(t->threads);
    prior_free(t->prior);
    ssm_free(t->ssm);
    ir_model_free(t->model);
    free(t);
}

sampler_options synthetic_target_options(uint64_t seed)
{
    return (sampler_options){
        .key = sk_key_from_seed(seed), .chains = 4, .ess = 1000, .max_iterations = 1000000};
}

void digest_add(digest *d, const sampler_slice *slice, size_t chains)
{
    if (slice->discard)
        *d = (digest){.discards = d->discards + 1};
    if (slice->count)
        assert_int_equal(slice->first, d->iterations);
    for (size_t i = 0; i < chains * slice->count; i++) {
        const sampler_draw *draw = &slice->draws[i];
        double row[] = {draw->values[0], draw->loglik, draw->lp, draw->moved};
        uint64_t *chain = &d->chains[i / slice->count];
        *chain = XXH3_64bits_withSeed(row, sizeof row, *chain ^ draw->key.word[0]);
    }
    d->iterations += slice->count;
}

sampler_report synthetic_target_fit(const target *t, sampler_options options, digest *draws)
{
    skua_error err;
    sampler *s = sampler_new(t, &options, &err);
    assert_succeeds(s, err);
    while (sampler_get_progress(s).phase != SAMPLER_DONE) {
        sampler_slice slice;
        assert_succeeds(sampler_step(s, &slice, &err), err);
        if (draws)
            digest_add(draws, &slice, options.chains);
    }
    text bytes = save_sampler(s);
    serializer input = serializer_begin_load(bytes.chars, bytes.length);
    draw_set *stored = draw_set_load(t, &input);
    assert_non_null(stored);
    serializer_end(&input);
    text_free(&bytes);
    sampler_report report;
    assert_succeeds(sampler_report_make(stored, &report, &err), err);
    sampler_free(s);
    return report;
}

void free_report(sampler_report *report)
{
    draw_set_free((draw_set *)report->draws);
    sampler_report_free(report);
}

text save_sampler(const sampler *s)
{
    text bytes = {0};
    serializer output = serializer_begin_save(&bytes);
    sampler_save_state(s, &output);
    serializer_end(&output);
    return bytes;
}

void assert_fault(const sampler_report *report, run_fault fault, const char *words)
{
    text message = {0};
    assert_int_not_equal(report->faults[fault], SEVERITY_NONE);
    describe_fault(report, fault, &message);
    assert_contains(message.chars, words);
    text_free(&message);
}

double flat(const double *values)
{
    (void)values;
    return 0;
}

double standard_normal(const double *values)
{
    return -0.5 * values[0] * values[0];
}

double unit_noise(const double *values)
{
    (void)values;
    return 1;
}

model_target model_target_open(ssm *model, skua_filter kind)
{
    gsl_set_error_handler_off();
    skua_error err;
    model_target f = {0};
    assert_succeeds(f.prior = prior_new(model, NULL, &err), err);
    assert_succeeds(f.batch = threaded_evaluator_new(ssm_get_likelihood(model), NULL, &err), err);
    f.target = (target){.prior = f.prior, .likelihood = threaded_evaluator_interface(f.batch)};
    assert_succeeds(
        select_estimators(model, (filter_settings){.kind = kind}, &f.target.estimators, &err), err);
    return f;
}

void model_target_close(model_target *f)
{
    threaded_evaluator_free(f->batch);
    prior_free(f->prior);
}
