/* Models, plans and filters from text, for tests. Any failure fails the test. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "filter/filter.h"
#include "lang/lang.h"
#include "plan/build.h"
#include "unit.h"

#define assert_succeeds(call, err)                                                                 \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s", (err).message);                                                         \
            abort(); /* never reached, which static analysis cannot see */                         \
        }                                                                                          \
    } while (0)

/* NULL stands for no file. */
static inline data_source make_data_source(const char *file, const char *csv)
{
    return csv ? (data_source){file, csv, strlen(csv)} : (data_source){0};
}

/* A file under the source tree. The caller frees it. */
static inline text read_source_file(const char *path)
{
    text name = {0}, contents = {0};
    skua_error err;
    text_printf(&name, "%s/%s", getenv("SKUA_SOURCE"), path);
    assert_succeeds(file_read(name.chars, DATA_MAX_BYTES, SKUA_ERR_DATA, &contents, &err), err);
    text_free(&name);
    return contents;
}

/* Skips the test unless the files that the project may not ship are in ../shared. */
static inline void require_shared(void)
{
    text name = {0};
    text_printf(&name, "%s/../shared/cases", getenv("SKUA_SOURCE"));
    bool is_absent = access(name.chars, R_OK) != 0;
    text_free(&name);
    if (is_absent)
        skip();
}

static inline ir_model *compile_model(const char *source)
{
    skua_error err;
    lang_input input = {.file = "model.skua", .source = source, .length = strlen(source)};
    ir_model *model = lang_compile(&input, &err);
    assert_succeeds(model, err);
    return model;
}

typedef struct {
    const char *model;
    const char *data; /* CSV text; or give `times` */
    const char *times, *covariates;
    const lang_override *set; /* constants and every parameter, up to a NULL name; or NULL */
    bool deterministic, skip_guards;
} problem_text;

/* A model ready to filter at one point. */
typedef struct {
    ir_model *model;
    plan *plan;
    ssm *ssm;
    filter *filter;
    double *values;
} test_problem;

typedef struct {
    const ir_model *model;
    const lang_override *set;
} named_point;

static inline double get_parameter_by_name(void *context, const sk_prior *declaration)
{
    const named_point *point = context;
    const char *name = point->model->values[declaration->slot].name;
    for (const lang_override *o = point->set; o && o->name; o++)
        if (!strcmp(o->name, name))
            return o->value;
    fail_msg("no value for the parameter %s", name);
    return NAN;
}

/* Moves to another point. */
static inline void problem_set(test_problem *p, const lang_override *set)
{
    double *log_densities = calloc(p->model->param_count + 1, sizeof(double));
    ssm_declare(p->ssm, get_parameter_by_name, &(named_point){p->model, set}, p->values,
                log_densities);
    free(log_densities);
}

static inline test_problem create_problem(problem_text in)
{
    test_problem p = {0};
    skua_error err;
    lang_input input = {
        .file = "model.skua", .source = in.model, .length = strlen(in.model), .overrides = in.set};
    while (in.set && in.set[input.override_count].name)
        input.override_count++;
    p.model = lang_compile(&input, &err);
    assert_succeeds(p.model, err);
    plan_input files = {.data = make_data_source("data.csv", in.data),
                        .times = in.times,
                        .covariates = make_data_source("covariates.csv", in.covariates),
                        .skip_guards = in.skip_guards};
    p.plan = plan_new(p.model, &files, &err);
    assert_succeeds(p.plan, err);
    p.ssm = ssm_new(p.model, p.plan, in.deterministic, NULL, &err);
    assert_succeeds(p.ssm, err);
    p.filter = filter_new(p.ssm, &err);
    assert_succeeds(p.filter, err);
    p.values = calloc(p.model->value_count + 1, sizeof(double));
    problem_set(&p, in.set);
    return p;
}

static inline void problem_close(test_problem *p)
{
    free(p->values);
    filter_free(p->filter);
    ssm_free(p->ssm);
    plan_free(p->plan);
    ir_model_free(p->model);
}

/* Each `run` has its own key. `details` may be NULL. */
static inline likelihood_estimate problem_run_filter(test_problem *p, filter_settings settings,
                                                     uint64_t run, const filter_details *details)
{
    skua_error err;
    likelihood_estimate estimate;
    likelihood_request request = {p->values, sk_key_child(sk_key_from_seed(1), 0, run), settings};
    assert_succeeds(ssm_enable(p->ssm, settings.kind, &err), err);
    assert_succeeds(filter_run(p->filter, &request, &estimate, details, &err), err);
    return estimate;
}
