/* Fails each arena allocation of plan_new and equalities_check in turn. This file defines the
 * arena's functions, so the linker omits the library's. */
#define arena_alloc real_arena_alloc
#define arena_grow real_arena_grow
#define arena_printf real_arena_printf
#include "base/arena.c" /* NOLINT(bugprone-suspicious-include) */
#undef arena_alloc
#undef arena_grow
#undef arena_printf

void *arena_alloc(arena *a, size_t count, size_t size);
void *arena_grow(arena *a, void *items, size_t count, size_t size);
char *arena_printf(arena *a, const char *format, ...) PRINTF_LIKE(2, 3);

#include "plan/equalities.h"
#include "plans.h"

static size_t allocation_count, failing_allocation; /* from 1; 0 for none */

static bool should_fail(void)
{
    return ++allocation_count == failing_allocation;
}

void *arena_alloc(arena *a, size_t count, size_t size)
{
    return should_fail() ? NULL : real_arena_alloc(a, count, size);
}

void *arena_grow(arena *a, void *items, size_t count, size_t size)
{
    return should_fail() ? NULL : real_arena_grow(a, items, count, size);
}

char *arena_printf(arena *a, const char *format, ...)
{
    text formatted = {0};
    va_list args;
    va_start(args, format);
    text_vprintf(&formatted, format, args);
    va_end(args);
    char *copy = should_fail() ? NULL : real_arena_printf(a, "%s", formatted.chars);
    text_free(&formatted);
    return copy;
}

static void assert_each_failure_is_reported(const char *source, plan_input input)
{
    ir_model *model = compile_model(source);
    for (failing_allocation = 1;; failing_allocation++) {
        allocation_count = 0;
        skua_error err = {0};
        plan *p = plan_new(model, &input, &err);
        bool ok = p && equalities_check(model, p, NULL, &err);
        plan_free(p);
        if (allocation_count < failing_allocation) {
            assert_succeeds(ok, err);
            break;
        }
        assert_false(ok);
        assert_int_equal(err.code, SKUA_ERR_MEMORY);
    }
    assert_true(failing_allocation > 10);
    failing_allocation = 0;
    ir_model_free(model);
}

TEST(data_covariates_and_a_forecast)
{
    plan_input input = make_plan_input("t,date,y,z,total,d,note\n"
                                       "0,2020-01-06,1,2,5,0.3,a\n1,2020-01-07,3,1,8,0.7,b\n"
                                       "2,2020-01-08,2,4,7,NA,c\n");
    input.rules.differenced = (string_list){(const char *[]){"total"}, 1};
    input.covariates = make_data_source("c.csv", "time,c\n-1,0.5\n2,1.5\n");
    input.future_covariates = make_data_source("future.csv", "time,c\n3,2.5\n4,0.2\n");
    input.ahead = 2;
    assert_each_failure_is_reported(
        "time days since 2020-01-06\ncovariate c\ncounter a, b (window = 0.5)\ncounter n\n"
        "initial { x = c }\nstep (dt = 0.5) { for k in 1..2 { if t == k { x += c } }\n"
        "a += 1; b += sum(k * x for k in 1..2); n += 1 }\n"
        "observe { y ~ poisson(a + b); z ~ poisson(n); total ~ poisson(n) }\n",
        input);
}

TEST(a_covariate_that_only_missing_cells_need)
{
    assert_each_failure_is_reported(
        "covariate c\ninitial { x = 0 }\nstep { x += 1 }\nobserve { y ~ normal(x, c) }\n",
        make_plan_input("time,y,c\n1,1,0.5\n2,NA,NA\n3,2,0.7\n"));
}

TEST(requested_times)
{
    assert_each_failure_is_reported(WALK, (plan_input){.times = "1:9", .is_simulation = true});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_covariates_and_a_forecast),
        cmocka_unit_test(a_covariate_that_only_missing_cells_need),
        cmocka_unit_test(requested_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
