#include "fixture.h"

/* A valid model, with more text at the top level or in one block. */
#define MODEL(top, initial, dynamics, observe)                                                     \
    "param rate ~ exponential(1)\nconst K = 3\n" top "\ninitial { S = 10; T[1..K] = 0\n" initial   \
    "\n}\n" dynamics "\nobserve { y ~ poisson(S * rate + sum(T))\n" observe "\n}\n"
#define TOP(text) MODEL(text, "", "step { }", "")
#define INITIAL(text) MODEL("", text, "step { }", "")
#define STEP(text) MODEL("", "", "step {\n" text "\n}", "")
#define REACTIONS(options, text)                                                                   \
    MODEL("covariate z", "", "reactions " options " {\n" text "\n}", "")
#define OBSERVE(text) MODEL("", "", "step { }", text)

typedef struct {
    const char *source;
    const char *span_text; /* the text that the caret points at, or NULL for none */
    const char *expected_message;
} error_case;

static skua_error compile_invalid_model(const char *source)
{
    skua_error err;
    lang_input input = {.file = "m.skua", .source = source, .length = strlen(source)};
    if (lang_compile(&input, &err))
        fail_msg("accepted:\n%s", source);
    assert_int_equal(err.code, SKUA_ERR_MODEL);
    return err;
}

static size_t count_errors(const char *message)
{
    size_t count = 0;
    for (; (message = strstr(message, "m.skua:")); message++)
        count++;
    return count;
}

static bool points_at(const char *message, const char *span_text)
{
    const char *line = strchr(message, '\n') + 1, *carets = strchr(line, '\n') + 1;
    return !strncmp(line + strcspn(carets, "^"), span_text, strlen(span_text));
}

/* Each case must give exactly one error. */
static void assert_errors(const error_case *list, size_t count)
{
    size_t failure_count = 0;
    for (const error_case *m = list; m < list + count; m++) {
        skua_error err = compile_invalid_model(m->source);
        if (strstr(err.message, m->expected_message) && count_errors(err.message) == 1 &&
            (!m->span_text || points_at(err.message, m->span_text)))
            continue;
        print_error("expected \"%s\" at \"%s\", but got:\n%s\n", m->expected_message, m->span_text,
                    err.message);
        failure_count++;
    }
    assert_int_equal(failure_count, 0);
}

#define ASSERT_ERRORS(list) assert_errors(list, sizeof(list) / sizeof(error_case))

TEST(syntax_of_other_languages)
{
    static const error_case list[] = {
        {STEP("S <- S + 1"), "<-", "write `=` for a value"},
        {STEP("S = rbinom(1, S, 0.5)"), "rbinom", "`binomial(n, p)`"},
        {STEP("S ~ dnorm(S, 4)"), "dnorm", "not a precision"},
        {STEP("S ~ Normal(S, 4)"), "Normal", "`normal(mean, sd)`"},
        {STEP("S ~ rnbinom(mu = 1, size = 2)"), "rnbinom",
         "`neg_binomial(mean = ..., size = ...)`"},
        {STEP("S = ifelse(S > 1, 1, 0)"), "ifelse", "if A then B else C"},
        {STEP("S = S ** 2"), "**", "write `^`"},
        {STEP("S = S %% 2"), "%%", "mod(x, y)"},
        {STEP("if S > 1 && S < 3 { S = 0 }"), "&&", "write `and`"},
        {STEP("for k in 1:K { T[k] = 0 }"), ":", "`1..n`"},
        {STEP("for (k in 1..K) { T[k] = 0 }"), "(k", "`for k in 1..n`"},
        {STEP("S = 1 // one"), "//", "starts with `#`"},
        {STEP("S *= 2"), "*=", "x = x * 2"},
        {STEP("S = T[0]"), "0]", "arrays count from 1"},
        {STEP("S = T(1)"), "T(1)", "square brackets"},
        {STEP("S = time"), "time", "did you mean `t`?"},
        {TOP("const C = c(1, 2)"), "c(", "`[1, 2, 3]`"},
        {TOP("const log.sd = 1"), ".sd", "backticks"},
        {TOP("N <- 100"), "N", "`const N = ...`"},
        {TOP("b ~ normal(0, 1)"), "b", "`param b ~ ...`"},
        {TOP("parameter b ~ normal(0, 1)"), "parameter", "did you mean `param`?"},
        {STEP("S = S \u2212 1"), NULL, "write `-`"},
    };
    ASSERT_ERRORS(list);
}

TEST(syntax_errors)
{
    static const error_case list[] = {
        {STEP("S = exp(S\nS = 2"), "(S", "never closed"},
        {TOP("const a = (1 + 2\nconst b = 3"), "(1", "never closed"},
        {MODEL("", "", "step { S = 1", ""), "{ S", "never closed"},
        {TOP("}"), "}", "closes nothing"},
        {STEP("S = 1\n  + 2"), "+ 2", "end that line with it"},
        {STEP("S = 2 S"), "S", "a product needs `*`"},
        {STEP("S = rate(1 - S)"), "rate(", "a product needs `*`"},
        {STEP("S = 0 < S < 2"), "< 2", "do not chain"},
        {STEP("if S = 1 { S = 2 }"), "= 1", "`==`"},
        {STEP("S = if S > 1 then 2"), NULL, "expected `else`"},
        {STEP("S = T[1][2]"), "[2]", "one pair of brackets"},
        {STEP("let in = 2"), "in", "the keyword `in`"},
        {STEP("const c = 2"), "const", "top level"},
        {STEP("S = 1e999"), "1e999", "too large"},
        {STEP("S = $"), "$", "U+0024"},
        {OBSERVE("`new cases ~ poisson(1)"), "`new", "never closed"},
        {REACTIONS("", "S -> T[1]"), NULL, "expected `at`"},
        {REACTIONS("", "S -> 0 at 1"), "0 at", "leave this side of the arrow empty"},
        {TOP("time days 2020-01-01"), "2020", "time days since"},
        {TOP("time days since 2021-02-29"), "2021", "no such date"},
        {TOP("time hours since 2021-02-01"), "hours", "days, weeks, months or years"},
        {TOP("start 2020-01-06"), "2020", "a date needs"},
        {TOP("const caf\xE9 = 1"), NULL, "save the model as UTF-8"},
    };
    ASSERT_ERRORS(list);
}

TEST(names)
{
    static const error_case list[] = {
        {STEP("S = raet * raet"), "raet", "did you mean `rate`?"},
        {STEP("s = 1"), "s =", "did you mean `S`?"},
        {STEP("infected = 1"), "infected", "write `let`"},
        {STEP("S = rainfall"), "rainfall", "`covariate`"},
        {STEP("if S > 1 { let a = S }\nS = a"), "a", "end of its block"},
        {STEP("let S = 1"), "S", "leave out `let`"},
        {STEP("for rate in 1..2 { }"), "rate", "already a parameter"},
        {STEP("rate = 1"), "rate", "cannot be changed"},
        {STEP("for k in 1..2 { k = 1 }"), "k = 1", "cannot be changed"},
        {STEP("let a = a + 1"), "a + 1", "its own definition"},
        {STEP("S = y"), "y", "only `observe` can read"},
        {STEP("S = sqr(S)"), "sqr", "did you mean `sqrt`?"},
        {TOP("const dt = 0.1"), "dt", "length of the step"},
        {TOP("const K = 4"), "K", "already a constant (line 2)"},
        {TOP("let a = b\nlet b = c\nlet c = a"), "a", "in terms of each other"},
        {TOP("const a = 2 * rate"), "rate", "with `let`"},
        {TOP("let a = S"), "S", "changes with time"},
        {TOP("let a = t"), "t", "top level"},
        {INITIAL("S = dt"), "dt", "only in `step`"},
        {INITIAL("a = b; b = 1"), "b;", "before it is sure to have a value"},
        {INITIAL("if rate > 1 { a = 1 }"), "a =", "may leave `a` without"},
        {MODEL("counter c", "c = 1", "step { }", ""), "c =", "starts at 0"},
        {OBSERVE("S ~ poisson(1)"), "S", "a name of its own"},
        {OBSERVE("S = 1"), "S", "only the model's dynamics"},
        {OBSERVE("let e ~ normal(0, 1)"), "let", "cannot draw"},
        {OBSERVE("y ~ poisson(2)"), "y ~", "count twice"},
        {OBSERVE("z = poisson(2)"), NULL, "write `~`, not `=`"},
        {TOP("simulate { y = 1 }"), "y = 1", "`y` has none"},
        {MODEL("simulate { z = e }", "", "step { }", "let e = z - S; logdensity z = -e^2"), "e }",
         "from an observed column"},
    };
    ASSERT_ERRORS(list);
}

TEST(arrays)
{
    static const error_case list[] = {
        {STEP("for k in 1..K { T[k] = T[k + 1] }"), "k + 1", "is 4, but"},
        {STEP("T[K / 2] = 1"), "K / 2", "an integer"},
        {STEP("for k in 1..K / 2 { S = k }"), "K / 2", "needs integers"},
        {STEP("for k in 1..S { S = k }"), "S {", "`S` is a state"},
        {STEP("T[t] = 1"), "t]", "known before the model runs"},
        {STEP("let i = S + 1; S = T[i]"), "i]", "varies with the states"},
        {STEP("S = T[rate]"), "rate", "varies with the parameters"},
        {STEP("S = T"), "T", "is an array"},
        {STEP("S[1] = 2"), "S", "single value"},
        {STEP("S = T[1, 1]"), "T", "one index"},
        {STEP("S = sum(S)"), "S)", "nothing to add up"},
        {STEP("T[1..K] = [1, 2]"), "[1, 2]", "does not match"},
        {STEP("let a[2..K] = 0"), "2..K", "range from 1"},
        {INITIAL("T[K + 1] = 1"), "K + 1", "gives its size"},
        {INITIAL("U[1] = 1; U[3] = 1"), "U[1]", "`U[2]` without"},
        {TOP("const C = [[1, 2], [3]]"), "[3]", "2 values"},
        {TOP("const C = [1, 2]; const d = C[3]"), "3]", "from 1 to 2"},
        {TOP("param b[1..K - 3] ~ normal(0, 1)"), "K - 3", "at least 1 element"},
        {TOP("param b[k in 1..K] ~ normal(b[K], 1)"), "b[K]", "`b[3]` is read here before"},
        {TOP("const C = read(\"absent.csv\")"), "\"absent", "no file"},
    };
    ASSERT_ERRORS(list);
}

TEST(distributions)
{
    static const error_case list[] = {
        {STEP("S = normal(S, 1)"), "normal", "write `~`, not `=`"},
        {STEP("S += poisson(1)"), "poisson", "stands alone after `~`"},
        {STEP("S ~ S + normal(0, 1)"), "S +", "nothing else"},
        {STEP("S ~ poison(1)"), "poison", "did you mean `poisson`?"},
        {STEP("S ~ gamma(2, 3)"), "2,", "books disagree"},
        {STEP("S ~ gamma(shape = 2, rate = 1, scale = 1)"), "scale", "no such argument"},
        {STEP("S ~ neg_binomial(mu = 2, size = 1)"), "mu", "mean = ..."},
        {STEP("S ~ normal(S)"), "normal", "`sd` is missing"},
        {STEP("S ~ normal(1, 2, 3)"), "3", "too many"},
        {STEP("S ~ normal(1, mean = 2)"), "mean", "twice"},
        {STEP("S ~ binomial(S, 1.5)"), "1.5", "from 0 to 1"},
        {STEP("S ~ binomial(0.5, S)"), "0.5", "an integer"},
        {STEP("S ~ poisson(1) in (1, 5)"), "1, 5", "only a continuous"},
        {STEP("S = log(S, 10)"), "log", "one argument"},
        {TOP("param b = normal(0, 1)"), "normal", "write `~`, not `=`"},
        {TOP("param b = 1"), "param", "write `const`"},
        {TOP("let b ~ normal(0, 1)"), "let", "`param`"},
        {TOP("param b ~ poisson(1)"), "poisson", "must be continuous"},
        {TOP("param b ~ normal(0, 0)"), "0)", "above 0"},
        {TOP("param b ~ uniform(1, 0)"), "1,", "below its `max`"},
        {TOP("param b ~ uniform(0, inf)"), "inf", "finite"},
        {TOP("param b ~ normal(0, 1) in (2, 1)"), "2, 1", "must be below"},
        {TOP("param b ~ beta(1, 1) in (2, 3)"), "2, 3", "no values"},
        {TOP("const c = log(-1)"), "log", "NaN"},
    };
    ASSERT_ERRORS(list);
}

TEST(blocks_and_reactions)
{
    static const error_case list[] = {
        {STEP("S -> at 1"), "S ->", "`reactions` block"},
        {TOP("reactions { S -> at 1 }"), "reactions", "either `step` or `reactions`"},
        {TOP("start 0; start 1"), "start 1", "already has one"},
        {MODEL("", "", "", ""), NULL, "needs a `step { }`"},
        {MODEL("", "", "step (dt = 0) { }", ""), "0)", "above 0"},
        {MODEL("", "", "step (dt = rate) { }", ""), "rate", "is a parameter"},
        {MODEL("", "", "step (0.1) { }", ""), "0.1", "`dt = ...`"},
        {TOP("covariate z (between = spline)"), "spline", "`linear` or `constant`"},
        {TOP("counter c (window = -7)"), "-7", "above 0"},
        {REACTIONS("", "S -> at S * sin(t)"), "t)", "reactions (dt = 0.1)"},
        {REACTIONS("", "S -> at S * z"), "z", "read a covariate"},
        {REACTIONS("", "let e ~ exponential(1); S -> at e"), "exponential", "draw only"},
        {REACTIONS("", "S = 1; S -> at 1"), "S = 1", "set a state"},
        {REACTIONS("", "S -> R at S"), "R at", "not defined"},
        {REACTIONS("", "S -> rate at S"), "rate", "is a parameter"},
        {REACTIONS("", "1.5 S -> at S"), "1.5", "an integer"},
        {REACTIONS("", "S -> at -1"), "-1", "0 or more"},
        {REACTIONS("(dt = 1)", "S = 1"), "reactions", "no reaction"},
        {REACTIONS("(method = leap)", "S -> at S"), "leap", "need a length"},
        {REACTIONS("(dt = 1, method = tau)", "S -> at S"), "tau", "`exact` or `leap`"},
        {REACTIONS("(dt = 1, method = leap)", "2 S -> at S"), "2 S", "removes 2"},
        {REACTIONS("(dt = 1, method = leap)", "S + T[1] -> T[2] at S"), "S +", "removes 2"},
        {REACTIONS("(dt = 1)", "if S > 1 { let e ~ exponential(1); S -> at e }"), "e ~",
         "draw it before"},
        {REACTIONS("(dt = 1)", "let e ~ exponential(1); S -> at e; e = 2; -> S at e"), "e = 2",
         "a name of its own"},
    };
    ASSERT_ERRORS(list);
}

TEST(several_errors_come_in_order_with_carets)
{
    skua_error err = compile_invalid_model("param \u03B2 ~ normal(0, 1)\r\n"
                                           "observe { y ~ normal(x * \u03B2, sigam) }\r\n"
                                           "step {\r\n\tx = (x + 1\r\n\tx = T[4]\r\n}\r\n"
                                           "initial { x = 0; T[1..3] = 0 }\r\n"
                                           "const sigma = 1");
    assert_string_equal(err.message, "m.skua:2:29: `sigam` is not defined; did you mean `sigma`?\n"
                                     "    2 | observe { y ~ normal(x * \u03B2, sigam) }\n"
                                     "      |                             ^~~~~\n"
                                     "m.skua:4:6: this `(` is never closed\n"
                                     "    4 |  x = (x + 1\n"
                                     "      |      ^\n"
                                     "m.skua:5:8: this index is 4, but the index of `T` runs from "
                                     "1 to 3\n"
                                     "    5 |  x = T[4]\n"
                                     "      |        ^");
}

/* `part` may hold one %d. */
static void assert_past_limit(const char *before, const char *part, int count, const char *after)
{
    text source = {0};
    text_printf(&source, "%s", before);
    const char *number = strstr(part, "%d");
    for (int i = 0; i < count; i++) {
        if (number)
            text_printf(&source, "%.*s%d%s", (int)(number - part), part, i, number + 2);
        else
            text_printf(&source, "%s", part);
    }
    text_printf(&source, "%s", after);
    skua_error err = compile_invalid_model(source.chars);
    assert_contains(err.message, "the limit of");
    text_free(&source);
}

TEST(limits)
{
    assert_past_limit("", "# padding\n", 200000, "");
    assert_past_limit("const ", "a", 300, " = 1");
    assert_past_limit("const a = ", "(", 100000, "");
    assert_past_limit("const a = ", "-", 100000, "1");
    assert_past_limit("const a = ", "2^", 100000, "1");
    assert_past_limit("const a = ", "1 + ", 100000, "1");
    assert_past_limit("step ", "{ if 1 ", 100000, "");
    assert_past_limit("step { ", "if 1 { } else ", 50000, "{ } }");
    assert_past_limit("", "counter c%d\n", 65, "");
    assert_past_limit("", "const a%d[1..1000000] = 0\n", 5, "");
    const char *const sources[] = {
        TOP("const big[1..1e12] = 0"),
        TOP("const big[1..2000, 1..2000] = 0"),
        TOP("param b[1..1001] ~ normal(0, 1)"),
        TOP("covariate z[1..10001]"),
        INITIAL("U[1..10000] = 0"),
        INITIAL("U[1e14] = 0"),
        STEP("for k in 1..1e12 { S += 1 }"),
        STEP("for i in 1..1e4 { for j in 1..1e4 { for k in 1..1e4 { } } }"),
        REACTIONS("", "for k in 1..100001 { S -> at k }"),
    };
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++)
        assert_past_limit(sources[i], "", 0, "");

    text chain = {0};
    for (int i = 0; i < 20000; i++)
        text_printf(&chain, "const a%d = a%d\n", i, i + 1);
    assert_past_limit(chain.chars, "", 0, "");
    text_free(&chain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(syntax_of_other_languages),
        cmocka_unit_test(syntax_errors),
        cmocka_unit_test(names),
        cmocka_unit_test(arrays),
        cmocka_unit_test(distributions),
        cmocka_unit_test(blocks_and_reactions),
        cmocka_unit_test(several_errors_come_in_order_with_carets),
        cmocka_unit_test(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
