#include <locale.h>

#include "fixture.h"
#include "lang/describe.h"

#define REST "initial { x = 0 }\nstep { x += 1 }\nobserve { y ~ normal(x, 1) }\n"

static const ir_var *find_var(const ir_model *model, const char *name)
{
    for (size_t i = 0; i < model->var_count; i++)
        if (!strcmp(model->vars[i]->name, name))
            return model->vars[i];
    fail_msg("no variable %s", name);
    abort();
}

static double evaluate_constant(const char *declarations, const char *expression)
{
    text source = {0};
    text_printf(&source, "%s\ninitial { x = %s }\nstep { }\nobserve { y ~ normal(x, 1) }",
                declarations, expression);
    ir_model *model = compile_model(source.chars);
    assert_int_equal(model->initial.stmts->value->op, OP_NUMBER);
    double value = model->initial.stmts->value->number;
    ir_model_free(model);
    text_free(&source);
    return value;
}

TEST(constants_fold_as_in_r)
{
    static const struct {
        const char *expression;
        double value;
    } cases[] = {
        {"-2^2", -4},
        {"2^3^2", 512},
        {"2^-1 * 4", 2},
        {"8 / 4 / 2 - 1 - 1", -1},
        {"not 1 > 2 and 0 or 0", 0},
        {"1 or 1 and 0", 1},
        {"1 + if 0 then 1 else 2 * 3", 7},
        {"round(0.5) + round(1.5) + round(-2.5)", 0},
        {"mod(-1, 7) * 10 + mod(1, -7)", 54},
        {"max(1, 5, 3) - min(4, 2, 3)", 3},
        {"is_finite(min(1, log(-1))) + is_finite(log(-1)^0)", 0},
        {"(0 and log(-1)) + (log(-1) or 1) + (if 1 then 1 else log(-1))", 2},
        {"normal_cdf(sd = 2, x = 4.92, mean = 1)", 0.97500210485178},
        {"inv_logit(logit(.25)) + lgamma(5) - log(24.)", 0.25},
        {"sum(i * j for i in 1..3 for j in i..3)", 25},
        {"sum(k for k in 2..1)", 0},
        {"1 +\n 2 * (3\n + 4) # a comment\n", 15},
        {"if 0\n then 1\n else 2", 2},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_near(evaluate_constant("", cases[i].expression), cases[i].value, 1e-13);
    assert_near(
        evaluate_constant("let w[k in 1..n] = k * C[2, 1]; const n = 3; const C = [[1, 2], [3, 4]]",
                          "sum(w) + sum(C[1..2, 2]) + sum(C)"),
        34, 0);
    assert_near(evaluate_constant("\xEF\xBB\xBF"
                                  "const inf = 2; const pi = 3; const step = 4; const `a b` = 5",
                                  "inf * pi * step * `a b`"),
                120, 0);
}

TEST(dates_are_times)
{
    assert_near(evaluate_constant("time days since 2020-02-01", "2020-03-01"), 29, 0);
    assert_near(evaluate_constant("time weeks since 2020-01-06", "2019-12-23"), -2, 0);
    assert_near(evaluate_constant("time months since 2020-01-01", "2021-02-15"), 13.5, 0);
}

TEST(numbers_ignore_the_locale)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8"))
        skip();
    double value = evaluate_constant("", "1.5");
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_non_null(setlocale(LC_ALL, "C"));
    assert_near(value, 1.5, 0);
}

TEST(slots_are_in_source_order_and_priors_in_dependency_order)
{
    ir_model *m = compile_model("let total = sum(b)\n"
                                "param b[1..2, 1..2] ~ normal(0, s)\n"
                                "param s ~ gamma(shape = 2, rate = 4)\n"
                                "logdensity -s; logdensity -total^2\n"
                                "counter c\n" REST);
    const char *names[] = {"b[1,1]", "b[1,2]", "b[2,1]", "b[2,2]", "s", "total"};
    assert_int_equal(m->param_count, 5);
    for (size_t i = 0; i < 6; i++)
        assert_string_equal(m->values[i].name, names[i]);
    assert_int_equal(m->extra_loglik->slot, 6);
    assert_string_equal(m->declare.stmts[0].lvalue.var->name, "s");
    assert_near(m->declare.stmts[0].distribution.arg[1]->number, 0.25, 0);
    assert_string_equal(m->states[1].name, "c");
    ir_model_free(m);
}

TEST(large_loops_stay_loops)
{
    ir_model *m = compile_model("initial { for k in 1..5000 { x[k] = k } }\n"
                                "step { x[1..5000] ~ normal(0, 1) }\n"
                                "observe { y ~ normal(sum(x), 1) }");
    assert_int_equal(m->state_count, 5000);
    assert_int_equal(m->step.count, 1);
    assert_int_equal(m->step.stmts->body.count, 1);
    assert_near(m->observe.stmts->distribution.arg[0]->arg[1]->number, 5000, 0);
    ir_model_free(m);
}

TEST(uses_are_known_element_by_element)
{
    ir_model *m = compile_model("counter a, b (window = 7), c\n"
                                "covariate z[1..3] (between = constant)\n"
                                "initial { x = z[1] }\n"
                                "step { a += z[2]; b += 1; c += 1 }\n"
                                "observe {\n"
                                "  let m = [a, b + x]\n"
                                "  y[k in 1..2] ~ poisson(m[k])\n"
                                "  if c > 0 { y[4] ~ normal(z[2], 1) } else { y[4] ~ poisson(1) }\n"
                                "}");
    assert_int_equal(m->counters[0].window, WINDOW_FIXED);
    assert_int_equal(m->counters[2].window, WINDOW_DEFAULT);
    const ir_column *y = m->column_uses;
    assert_true(y[0].counters == 1 && y[1].counters == 2 && y[3].counters == 4);
    assert_true(y[0].is_count && !y[2].observed && y[3].observed && !y[3].is_count);
    const ir_covariate *z = m->covariate_uses;
    assert_true(z[0].constant && z[0].in_initial && !z[0].in_dynamics);
    assert_true(z[1].in_dynamics && z[1].in_observe && !z[1].in_initial && !z[2].in_observe);
    ir_model_free(m);
}

TEST(locals_know_what_they_vary_with)
{
    ir_model *m =
        compile_model("param p ~ beta(1, 1)\ninitial { x = 0 }\n"
                      "step {\n let a = p; let b = 0; let c = 0; let d = 0; let e ~ beta(1, 1)\n"
                      " for k in 1..2 { c = d; d = x }\n if t > 1 { b = a }\n x = b + c + e\n}\n"
                      "observe { y ~ normal(x, 1) }");
    assert_int_equal(find_var(m, "a")->varies, VARIES_PARAM);
    assert_int_equal(find_var(m, "b")->varies, VARIES_PARAM | VARIES_TIME);
    assert_int_equal(find_var(m, "c")->varies, VARIES_PARTICLE | VARIES_INDEX);
    assert_int_equal(find_var(m, "e")->varies, VARIES_PARTICLE);
    ir_model_free(m);
}

TEST(only_locals_that_depend_on_reactions_are_recomputed)
{
    ir_model *m = compile_model("initial { S = 9; w = 0 }\n"
                                "reactions (dt = 1) {\n"
                                "  w ~ normal(w, 1)\n  let held = exp(w)\n  let live = held * S\n"
                                "  S -> at live\n}\n"
                                "observe { y ~ poisson(S) }");
    assert_int_equal(m->step.count, 2);
    assert_string_equal(m->step.stmts[1].lvalue.var->name, "held");
    assert_int_equal(m->reactions.count, 2);
    assert_string_equal(m->reactions.stmts[0].lvalue.var->name, "live");
    ir_model_free(m);
}

static bool read_table(void *context, const char *name, text *contents, skua_error *err)
{
    if (strcmp(name, "c.csv") != 0)
        return error_set(err, SKUA_ERR_DATA, "no %s", name);
    text_printf(contents, "%s", (const char *)context);
    return true;
}

static ir_model *compile_with(lang_override set, skua_error *err)
{
    const char *source = "const n = 2; const C = read(\"c.csv\"); let twice = 2 * n\n"
                         "param b[1..twice] ~ normal(C[2, 1], 1)\n" REST;
    lang_input input = {.file = "m.skua",
                        .source = source,
                        .length = strlen(source),
                        .overrides = &set,
                        .override_count = 1,
                        .read_file = read_table,
                        .context = "a,b\n1,2\n3,4\n"};
    return lang_compile(&input, err);
}

TEST(overrides_reach_constants_and_tables)
{
    skua_error err;
    ir_model *m = compile_with((lang_override){"n", 3}, &err);
    assert_int_equal(m->param_count, 6);
    assert_near(m->declare.stmts->body.stmts->distribution.arg[0]->number, 3, 0);
    ir_model_free(m);
    m = compile_with((lang_override){"C[2, 1]", 9}, &err);
    assert_near(m->declare.stmts->body.stmts->distribution.arg[0]->number, 9, 0);
    ir_model_free(m);

    m = compile_with((lang_override){"C", 7}, &err);
    assert_near(m->declare.stmts->body.stmts->distribution.arg[0]->number, 7, 0);
    ir_model_free(m);

    const char *const refused[][2] = {{"b[5]", "`b[1]` to `b[4]`"},
                                      {"N", "did you mean `n`?"},
                                      {"twice", "a derived value"},
                                      {"x", "a state"},
                                      {"n[1]", "a single value"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        assert_null(compile_with((lang_override){refused[i][0], 1}, &err));
        assert_int_equal(err.code, SKUA_ERR_ARGUMENT);
        assert_contains(err.message, refused[i][1]);
    }
}

TEST(declarations_compile_without_blocks)
{
    skua_error err;
    const char source[] = "param p ~ beta(1, 1)\n" REST;
    lang_input input = {
        .file = "m.skua", .source = source, .length = sizeof source - 1, .declarations_only = true};
    assert_null(lang_compile(&input, &err));
    assert_contains(err.message, "m.skua:2:1: the caller supplies the likelihood");
    input.length = strcspn(source, "\n");
    ir_model *m = lang_compile(&input, &err);
    assert_succeeds(m, err);
    assert_true(m->param_count == 1 && !m->state_count && !m->diagnostic_count);
    ir_model_free(m);
}

TEST(warnings_and_notes)
{
    static const struct {
        const char *source, *words;
        bool warning;
    } cases[] = {
        {"param p ~ beta(1, 1)\n" REST, "`p` is never used", true},
        {"param p[1..2] ~ beta(1, 1); logdensity p[1]\n" REST, "`p[2]` is never used", true},
        {"param p ~ beta(1, 1); let q = 1 - p\n" REST, "`p` has no effect", true},
        {"initial { S = 9; I = 1 }; observe { y ~ poisson(I) }\n"
         "reactions { S -> I at I; let r = 2 * I; I -> at r; if S > 0 { S -> at 1 } }",
         "does not depend on `S`", true},
        {"initial { x = 0 }; step (dt = 0.1) { x += 1 }; observe { y ~ poisson(x) }",
         "never reads `dt`", true},
        {"initial { x = 0 }; step { x += 1 }; observe { y ~ poisson(y) }",
         "the value that it describes", true},
        {"const c = 1\n" REST, "`c` is never used", true},
        {"covariate z\n" REST, "`z` is never used", true},
        {"counter c\n" REST, "nothing adds to `c`", true},
        {"initial { x = 0; X = 1 }; step { }; observe { y ~ normal(x, 1) }", "the state `X`", true},
        {"initial { x = 0 }; step { let a = x }; observe { y ~ normal(x, 1) }", "`a` is never",
         true},
        {"initial { x = 0 }; step { }; observe { logdensity y = -(y - x)^2 }", "as missing", true},
        {"initial { x = 0 }; step { }; observe { if x > 0 { y ~ poisson(x) } }", "one branch",
         true},
        {"initial { x = 0 }; step { for k in 3..1 { x += k } }; observe { y ~ poisson(x) }",
         "never runs", true},
        {"initial { x = 0; w = 0 }; observe { y ~ poisson(x) }\n"
         "reactions (dt = 1) { let r = exp(w); w ~ normal(w, 1); -> x at r }",
         "`r` follows `w`", true},
        {"initial { u = 0; v = 0 }; step { u += v; u -= 1; v += u }; observe { y ~ normal(v, 1) }",
         "new value of `u`", false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ir_model *m = compile_model(cases[i].source);
        assert_int_equal(m->diagnostic_count, 1);
        assert_contains(m->diagnostics->message, cases[i].words);
        assert_int_equal(m->diagnostics->warning, cases[i].warning);
        ir_model_free(m);
    }
}

TEST(descriptions)
{
    ir_model *m =
        compile_model("param p ~ normal(0, # why\n    1)   in (0, inf)\nlet q = 2 * p\n"
                      "time weeks since 2020-01-06; counter c[1..2] (window = 2); covariate z\n"
                      "initial { x = 9 }\n"
                      "reactions (dt = 0.25, method = leap) { x -> c[1] at q * z * x }\n"
                      "observe { y ~ poisson(c[1]) }");
    text out = {0};
    lang_describe(m, &out);
    lang_describe_prior(m, 0, &out);
    assert_string_equal(out.chars,
                        "states      x\n"
                        "counters    c[1..2] (over the 2 time units before a row)\n"
                        "dynamics    reactions, in Euler-multinomial leaps of at most 0.25\n"
                        "time        weeks since 2020-01-06\n"
                        "start       one gap or window before the first row\n"
                        "covariates  z (linear between rows)\n"
                        "observed    y\n"
                        "derived     q\n"
                        "normal(0, 1) in (0, inf)");
    text_free(&out);
    ir_model_free(m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_fold_as_in_r),
        cmocka_unit_test(dates_are_times),
        cmocka_unit_test(numbers_ignore_the_locale),
        cmocka_unit_test(slots_are_in_source_order_and_priors_in_dependency_order),
        cmocka_unit_test(large_loops_stay_loops),
        cmocka_unit_test(uses_are_known_element_by_element),
        cmocka_unit_test(locals_know_what_they_vary_with),
        cmocka_unit_test(only_locals_that_depend_on_reactions_are_recomputed),
        cmocka_unit_test(overrides_reach_constants_and_tables),
        cmocka_unit_test(declarations_compile_without_blocks),
        cmocka_unit_test(warnings_and_notes),
        cmocka_unit_test(descriptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
