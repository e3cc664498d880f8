/* A libFuzzer target for everything that reads a CSV file; `make fuzz` runs it. The first byte
 * chooses a model, and a form feed separates the data from the covariates. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "data/matrix.h"
#include "lang/lang.h"
#include "plan/build.h"
#include "plan/describe.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#define STREAMS "initial { x = 0 }\nobserve { y ~ poisson(n); z ~ normal(m + c, 1) }\n"

static const char *const SOURCES[] = {
    "initial { x = 0 }\nstep (dt = gap) { x += dt }\nobserve { y ~ normal(x, 1) }",
    "time days since 2020-01-01\ncounter n\ncounter m (window = 7)\ncovariate c\n" STREAMS
    "step (dt = gap) { n += 1; m += 1 }",
    "time months since 2020-01-31\nstart 0\ncounter n (window = gap)\ncounter m (window = 1.5)\n"
    "covariate c (between = constant)\n" STREAMS "step (dt = 1000) { n += c; m += 1 }",
};
enum { MODELS = sizeof SOURCES / sizeof *SOURCES };

static const ir_model *get_model(size_t i)
{
    static ir_model *models[MODELS];
    lang_input input = {.file = "model.skua", .source = SOURCES[i], .length = strlen(SOURCES[i])};
    if (!models[i])
        models[i] = lang_compile(&input, NULL);
    assert(models[i]);
    return models[i];
}

static void check_plan(const ir_model *model, const plan *p)
{
    size_t step = 0;
    for (const plan_row *row = p->rows; row < p->rows + p->row_count; row++) {
        assert(isfinite(row->time) &&
               (row == p->rows ? row->time >= p->start : row->time > row[-1].time));
        assert(row->first_step == step);
        for (; step < row->end_step; step++)
            assert(p->steps[step].dt > 0 && p->steps[step].time <= row->time);
    }
    assert(step == p->step_count);
    for (size_t i = 0; i < p->step_count * model->covariate_count; i++)
        assert(isfinite(p->step_covariates[i]));
    text description = {0};
    plan_describe(model, p, &description);
    text_free(&description);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (!length)
        return 0;
    const ir_model *model = get_model(bytes[0] % MODELS);
    const char *csv = (const char *)bytes + 1, *feed = memchr(csv, '\f', length - 1);
    plan_input input = {.data = {"data.csv", csv, feed ? (size_t)(feed - csv) : length - 1},
                        .ahead = bytes[0] / MODELS % 3,
                        .is_simulation = bytes[0] > 200};
    if (feed)
        *(input.ahead == 2 ? &input.future_covariates : &input.covariates) =
            (data_source){"covariates.csv", feed + 1, length - 2 - input.data.length};
    skua_error err = {0};
    plan *p = plan_new(model, &input, &err);
    assert(p || (err.code != SKUA_OK && *err.message));
    if (p)
        check_plan(model, p);
    plan_free(p);

    arena memory = {0};
    matrix m;
    if (matrix_parse(&input.data, &memory, &m, &err))
        assert(m.rows && m.columns && isfinite(m.values[m.rows * m.columns - 1]));
    arena_free(&memory);
    return 0;
}
