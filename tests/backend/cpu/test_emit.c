#include "backend/cpu/emit.h"

#include "fixture.h"

static text emit_source(const char *model_text)
{
    skua_error err;
    text source = {0};
    ir_model *model = compile_model(model_text);
    program *p = program_build(model, VARIANT_STOCHASTIC, &err);
    assert_succeeds(p && emit_kernel(p, &source, &err), err);
    program_free(p);
    ir_model_free(model);
    return source;
}

static bool function_contains(const text *source, const char *name, const char *part)
{
    const char *start = strstr(source->chars, name), *actual = strstr(start, part);
    const char *end = strstr(start, "\nstatic void");
    return actual && (!end || actual < end);
}

TEST(nothing_that_the_user_named_reaches_the_compiler)
{
    text source = emit_source("param zebra ~ normal(0, 1) # quagga\nconst okapi = [1, 2]\n"
                              "initial { tapir = zebra }\nstep { tapir += okapi[mod(t, 2) + 1] }\n"
                              "observe { `\"); onager(` ~ normal(tapir, 1) }");
    static const char *const names[] = {"zebra", "quagga", "okapi", "tapir", "onager"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_null(strstr(source.chars, names[i]));
    text_free(&source);
}

TEST(each_term_is_computed_as_seldom_as_it_changes)
{
    text source = emit_source("param a ~ normal(0, 1)\ninitial { x = 1 }\n"
                              "step { x = tanh(a) * sin(t) + cos(x) }\n"
                              "observe { y ~ poisson(exp(x)) }");
    assert_true(function_contains(&source, "void tabulate", "lgamma"));
    assert_false(function_contains(&source, "void observe", "lgamma"));
    assert_false(function_contains(&source, "void observe", "sk_log"));
    assert_true(function_contains(&source, "void hoist", "tanh"));
    assert_false(function_contains(&source, "void step", "tanh"));
    assert_true(function_contains(&source, "void step", "__builtin_sin"));
    assert_true(function_contains(&source, "void step", "sk_cos"));
    text_free(&source);
}

static size_t get_source_length(int size)
{
    text model = {0};
    text_printf(&model,
                "const K = %d\ninitial { x[1..K] = 0 }\n"
                "step { for k in 2..K { x[k] ~ normal(x[k - 1] + sum(x) / K, 1) } }\n"
                "observe { y ~ normal(x[K], 1) }",
                size);
    text source = emit_source(model.chars);
    size_t length = source.length;
    text_free(&model);
    text_free(&source);
    return length;
}

TEST(a_larger_array_gives_no_more_code)
{
    assert_in_range(get_source_length(1400), 1, get_source_length(700) + 50);
}

/* The last state becomes 1 + 2 (1 + 2 + ... + 400). */
TEST(a_long_block_is_split_into_functions_and_keeps_its_meaning)
{
    enum { STATES = 400 };
    text model = {0};
    text_printf(&model, "start 2\ninitial {\n");
    for (int i = 0; i <= STATES; i++)
        text_printf(&model, "x%d = 1\n", i);
    text_printf(&model, "}\nstep {\n");
    for (int i = 1; i <= STATES; i++)
        text_printf(&model, "x%d = if t > 1 then x%d + t * %d else 0\n", i, i - 1, i);
    text_printf(&model, "}\nobserve { y ~ normal(x%d, 1) }", STATES);
    text source = emit_source(model.chars);
    assert_contains(source.chars, "SK_NOINLINE void step");
    test_problem p =
        create_problem((problem_text){.model = model.chars, .data = "time,y\n3,160401\n"});
    filter_settings settings = {.kind = SKUA_FILTER_BOOTSTRAP, .particles = 9};
    assert_near(problem_run_filter(&p, settings, 0, NULL).loglik, -0.5 * log(2 * M_PI), 1e-12);
    problem_close(&p);
    text_free(&source);
    text_free(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_that_the_user_named_reaches_the_compiler),
        cmocka_unit_test(each_term_is_computed_as_seldom_as_it_changes),
        cmocka_unit_test(a_larger_array_gives_no_more_code),
        cmocka_unit_test(a_long_block_is_split_into_functions_and_keeps_its_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
