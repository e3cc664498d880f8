/* Small models and their plans. */
#pragma once

#include "base/advice.h"
#include "fixture.h"
#include "plan/describe.h"

#define WALK "initial { x = 0 }\nstep { x += 1 }\nobserve { y ~ normal(x, 1) }\n"

/* The plan lasts until the next call. */
static inline const plan *try_plan(const char *source, plan_input input, skua_error *err)
{
    static plan *last;
    plan_free(last);
    ir_model *model = compile_model(source);
    last = plan_new(model, &input, err);
    ir_model_free(model);
    return last;
}

static inline plan_input make_plan_input(const char *csv)
{
    return (plan_input){.data = make_data_source("data.csv", csv)};
}

static inline const plan *create_plan(const char *source, plan_input input)
{
    skua_error err;
    const plan *p = try_plan(source, input, &err);
    assert_succeeds(p, err);
    return p;
}

#define assert_fails(source, input, cause)                                                         \
    do {                                                                                           \
        skua_error plan_error = {0};                                                               \
        assert_null(try_plan(source, input, &plan_error));                                         \
        assert_contains(plan_error.message, cause);                                                \
    } while (0)

/* The plan as a line: each step's time, each row's in brackets, and `a` where the first
 * counter goes to 0, `b` the second. */
static inline const char *format_timeline(const plan *p)
{
    static text line;
    line.length = 0;
    for (const plan_row *row = p->rows; row < p->rows + p->row_count; row++) {
        for (const plan_step *s = p->steps + row->first_step; s < p->steps + row->end_step; s++)
            text_printf(&line, "%s%s%g ", s->resets & 1 ? "a" : "", s->resets & 2 ? "b" : "",
                        s->time);
        text_printf(&line, "[%g]%s%s ", row->time, row->resets & 1 ? "a" : "",
                    row->resets & 2 ? "b" : "");
    }
    line.chars[line.length - 1] = '\0';
    return line.chars;
}

#define assert_timeline(source, input, expected)                                                   \
    assert_string_equal(format_timeline(create_plan(source, input)), expected)
