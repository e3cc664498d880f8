/* Compiled kernels against the reference interpreter. SKUA_SEEDS=FIRST:END tries other models. */
#include <gsl/gsl_errno.h>
#include <gsl/gsl_randist.h>
#include <stdio.h>

#include "filter/simulate.h"
#include "fixture.h"
#include "reference_interpreter.h"

enum { MAX_ROWS = 8, MAX_STATES = 64, PATHS = 19, PARTICLES = 37, JITTERS = 12, RUNS = 1000 };

static const double times[MAX_ROWS + 1] = {0, 1, 1.5, 3, 4, 6, 6.5, 9, 10};

typedef struct {
    unsigned long seed;
    random_model model;
    test_problem problem;
    reference_interpreter reference;
    size_t rows;
    double covariate[MAX_ROWS + 1], columns[MAX_ROWS + 1][RANDOM_COLUMNS];
} trial;

static struct {
    size_t compared, unstable;
    double draws, sum, squares;
} comparison_counts;

static const ir_var *find_reference_variable(const trial *t, const ir_var *compiled)
{
    return t->model.vars[strtoul(compiled->name + 1, NULL, 10)];
}

static double *find_reference_element(const trial *t, interpreter_values *values,
                                      const ir_slot *slots, size_t slot)
{
    return &values
                ->of[find_reference_variable(t, slots[slot].var)->id][slot - slots[slot].var->slot];
}

static text make_data(trial *t)
{
    gsl_rng *rng = t->reference.rng;
    text csv = {0};
    text_printf(&csv, "time,%s", t->model.covariate->name);
    for (int k = 0; k < RANDOM_COLUMNS; k++)
        text_printf(&csv, ",%s_%d", t->model.columns->name, k + 1);
    for (size_t row = 0; row <= t->rows; row++) {
        t->covariate[row] = gsl_ran_gaussian(rng, 1);
        text_printf(&csv, "\n%g,%.17g", times[row], t->covariate[row]);
        for (int k = 0; k < RANDOM_COLUMNS; k++) {
            double y = k % 2 ? (double)gsl_rng_uniform_int(rng, 5) : gsl_ran_gaussian(rng, 0.5);
            bool missing = row != 1 && (!row || !gsl_rng_uniform_int(rng, 4));
            t->columns[row][k] = missing ? NAN : y;
            text_printf(&csv, missing ? "," : ",%.17g", y);
        }
    }
    return csv;
}

static trial *trial_new(unsigned long seed, ir_dynamics dynamics)
{
    trial *t = calloc(1, sizeof *t);
    t->seed = seed;
    t->rows = dynamics == DYNAMICS_STEP ? MAX_ROWS : 2;
    t->reference.model = &t->model;
    t->reference.rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(t->reference.rng, 3 * seed + dynamics + 1);
    random_model_make(&t->model, t->reference.rng, dynamics);
    lang_override set[5] = {0}, *next = set;
    for (size_t i = 0; i < t->model.var_count; i++) {
        const ir_var *var = t->model.vars[i];
        for (size_t k = 0; var->values && k < var->size; k++)
            t->reference.values.of[i][k] = var->values[k];
        for (size_t k = 0; var->kind == VAR_PARAM && k < var->size; k++, next++) {
            next->name =
                var->rank ? arena_printf(&t->model.memory, "%s[%zu]", var->name, k + 1) : var->name;
            next->value = t->reference.values.of[i][k] = gsl_ran_gaussian(t->reference.rng, 1);
        }
    }
    text csv = make_data(t);
    t->problem = create_problem(
        (problem_text){.model = t->model.source.chars, .data = csv.chars, .set = set});
    assert_int_equal(t->problem.plan->row_count, t->rows);
    text_free(&csv);
    return t;
}

static void trial_free(trial *t)
{
    problem_close(&t->problem);
    gsl_rng_free(t->reference.rng);
    random_model_free(&t->model);
    free(t);
}

static void report_mismatch(const trial *t, size_t row, const char *what, double compiled,
                            double expected)
{
    (void)fprintf(stderr, "%s\n", t->model.source.chars);
    fail_msg("seed %lu, row %zu: %s is %.17g, not %.17g", t->seed, row + 1, what, compiled,
             expected);
}

static void load_states(const trial *t, const double *states, interpreter_values *into)
{
    const ir_model *compiled = t->problem.model;
    for (size_t i = 0; i < compiled->state_count; i++)
        *find_reference_element(t, into, compiled->states, i) = states[i];
}

static void advance_to_row(trial *t, size_t row)
{
    t->reference.t = times[row];
    t->reference.values.of[t->model.covariate->id][0] = t->covariate[row];
    memcpy(t->reference.values.of[t->model.columns->id], t->columns[row], sizeof *t->columns);
}

/* Fills the states at a row from those of the row before, then the row's log density. */
static void predict_row(trial *t, const double *path, size_t row, double jitter, double *result)
{
    reference_interpreter *p = &t->reference;
    const ir_model *compiled = t->problem.model;
    size_t count = compiled->state_count;
    p->jitter = jitter;
    p->draws = p->sum = p->squares = p->loglik = 0;
    advance_to_row(t, row);
    reference_run(p, t->model.declare);
    if (row)
        load_states(t, path + (row - 1) * count, &p->values);
    else
        reference_run(p, t->model.initial);
    p->values.of[t->model.counter->id][0] = 0;
    p->dt = times[row + 1] - times[row];
    reference_run(p, t->model.step);
    for (size_t i = 0; i < count; i++)
        result[i] = *find_reference_element(t, &p->values, compiled->states, i);
    load_states(t, path + row * count, &p->values);
    advance_to_row(t, row + 1);
    reference_run(p, t->model.observe);
    result[count] = p->loglik;
}

static bool is_close(double x, double y, double tolerance)
{
    return x == y || fabs(x - y) <= tolerance * (1 + fabs(y)) || (isnan(x) && isnan(y));
}

/* A value that rounding errors can move, as at a tie, is not compared. */
static void check_row(trial *t, const double *path, size_t row, const double *loglik, bool fresh)
{
    static interpreter_values outcome;
    const ir_model *compiled = t->problem.model;
    size_t count = compiled->state_count;
    double expected[MAX_STATES], moved[MAX_STATES];
    load_states(t, path + row * count, &outcome);
    t->reference.outcome = &outcome;
    predict_row(t, path, row, 0, expected);
    if (fresh) {
        comparison_counts.draws += t->reference.draws;
        comparison_counts.sum += t->reference.sum;
        comparison_counts.squares += t->reference.squares;
    }
    for (size_t i = 0; i < count + (loglik != NULL); i++) {
        double actual = i < count ? path[row * count + i] : loglik[row];
        comparison_counts.compared++;
        bool skipped = is_close(actual, expected[i], 1e-8);
        for (int k = 0; k < JITTERS && !skipped; k++) {
            predict_row(t, path, row, 1e-13, moved);
            skipped = !is_close(moved[i], expected[i], 1e-9);
            comparison_counts.unstable += skipped;
        }
        if (!skipped)
            report_mismatch(t, row, i < count ? compiled->states[i].name : "the log density",
                            actual, expected[i]);
    }
}

static double *simulate_moments(trial *t, size_t runs)
{
    skua_error err;
    double *states = calloc(runs * t->rows * t->problem.model->state_count, sizeof(double));
    simulator *sim = simulator_new(t->problem.ssm, &err);
    assert_succeeds(sim, err);
    simulation job = {.values = t->problem.values,
                      .key = sk_key_from_seed(t->seed),
                      .runs = runs,
                      .states = states};
    assert_succeeds(simulator_run(sim, &job, &err), err);
    simulator_free(sim);
    return states;
}

static void check_steps(trial *t)
{
    size_t length = t->rows * t->problem.model->state_count;
    double *paths = simulate_moments(t, PATHS), loglik[MAX_ROWS];
    for (size_t i = 0; i < PATHS * t->rows; i++)
        check_row(t, paths + i / t->rows * length, i % t->rows, NULL, true);

    /* With one particle the estimate is the density along its path. */
    for (size_t run = 0; run < 6; run++) {
        filter_settings settings = {.kind = SKUA_FILTER_BOOTSTRAP,
                                    .particles = run % 2 ? PARTICLES : 1,
                                    .resample_below = 1};
        filter_details details = {.path = paths, .row_loglik = loglik};
        double traced = problem_run_filter(&t->problem, settings, run, &details).loglik;
        for (size_t row = 0; row < t->rows; row++)
            check_row(t, paths, row, run % 2 ? NULL : loglik, false);
        assert_near(problem_run_filter(&t->problem, settings, run, NULL).loglik, traced, 0);
    }
    free(paths);
}

static void run_reactions(trial *t, double *path)
{
    reference_interpreter *p = &t->reference;
    const ir_model *compiled = t->problem.model;
    advance_to_row(t, 0);
    reference_run(p, t->model.initial);
    for (size_t row = 0; row < t->rows; row++) {
        p->values.of[t->model.counter->id][0] = 0;
        p->dt = t->model.max_dt > 0 ? t->model.max_dt : times[row + 1] - times[row];
        advance_to_row(t, row);
        while (p->t < times[row + 1]) {
            reference_run_reactions(p);
            p->t += p->dt;
        }
        for (size_t i = 0; i < compiled->state_count; i++)
            *path++ = *find_reference_element(t, &p->values, compiled->states, i);
    }
}

/* The mean of each state, and of its square, at each row. */
static void check_reactions(trial *t)
{
    size_t count = t->problem.model->state_count, length = t->rows * count;
    double *paths[2] = {simulate_moments(t, RUNS), calloc(RUNS * length, sizeof(double))};
    reference_run(&t->reference, t->model.declare);
    for (size_t run = 0; run < RUNS; run++)
        run_reactions(t, paths[1] + run * length);
    for (size_t i = 0; i < 2 * length; i++) {
        double mean[2] = {0}, square[2] = {0};
        for (size_t k = 0; k < 2 * (size_t)RUNS; k++) {
            double x = paths[k % 2][k / 2 * length + i / 2];
            x = i % 2 ? x * x : x;
            mean[k % 2] += x / RUNS;
            square[k % 2] += x * x / RUNS;
        }
        double variance = square[0] - mean[0] * mean[0] + square[1] - mean[1] * mean[1];
        if (!(fabs(mean[0] - mean[1]) <= 5 * sqrt(fabs(variance) / RUNS) + 1e-8))
            report_mismatch(t, i / 2 / count, t->problem.model->states[i / 2 % count].name, mean[0],
                            mean[1]);
    }
    free(paths[0]);
    free(paths[1]);
}

static void test_models(ir_dynamics dynamics, unsigned long end)
{
    char *range = getenv("SKUA_SEEDS");
    unsigned long seed = range ? strtoul(range, &range, 10) : 0;
    for (end = range ? strtoul(range + 1, NULL, 10) : end; seed < end; seed++) {
        trial *t = trial_new(seed, dynamics);
        (dynamics == DYNAMICS_STEP ? check_steps : check_reactions)(t);
        trial_free(t);
    }
}

TEST(steps_and_densities)
{
    test_models(DYNAMICS_STEP, 5);
    assert_true(comparison_counts.unstable * 100 <= comparison_counts.compared);
    assert_near(comparison_counts.sum / comparison_counts.draws, 0,
                5 / sqrt(comparison_counts.draws));
    assert_near(comparison_counts.squares / comparison_counts.draws, 1,
                10 / sqrt(comparison_counts.draws));
}

TEST(exact_reactions)
{
    test_models(DYNAMICS_EXACT, 3);
}

TEST(leaps)
{
    test_models(DYNAMICS_LEAP, 3);
}

int main(void)
{
    gsl_set_error_handler_off();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_and_densities),
        cmocka_unit_test(exact_reactions),
        cmocka_unit_test(leaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
