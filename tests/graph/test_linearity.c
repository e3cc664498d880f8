#include "fixture.h"

static bool is_twisting_safe(const char *step, const char *observe)
{
    text source = {0};
    text_printf(&source,
                "param a ~ uniform(0, 1)\ninitial { x ~ uniform(0, 1); z ~ normal(0, 1) }\n"
                "step { %s; z ~ normal(z, 1) }\nobserve { %s }",
                step, observe);
    ir_model *model = compile_model(source.chars);
    assert_true(ssm_supports(model, SKUA_FILTER_TWISTED, NULL));
    bool safe = !ssm_has_caveat(model, SKUA_FILTER_TWISTED, NULL);
    ir_model_free(model);
    text_free(&source);
    return safe;
}

static const char *const linear = "x ~ normal(a * x + sin(t), 1)";

TEST(one_monotone_argument_of_a_light_tailed_distribution_is_safe)
{
    static const char *const distributions[] = {
        "y ~ poisson(exp(x))",
        "y ~ poisson(max(a * exp(x) * exp(z) + 0.1, 1e-9))",
        "y ~ normal(0, exp(x / 2))",
        "y ~ binomial(10, inv_logit(x - z))",
        "y ~ neg_binomial(mean = exp(x)^2, size = a)",
        "y ~ normal(if t > 3 then x else exp(z), a); w ~ student_t(3, a, 1)",
    };
    for (size_t i = 0; i < sizeof distributions / sizeof *distributions; i++)
        if (!is_twisting_safe(linear, distributions[i]))
            fail_msg("%s", distributions[i]);
}

TEST(possibly_bimodal_models_are_unsafe)
{
    static const char *const distributions[] = {
        "y ~ normal(x^2, 1)",
        "y ~ normal(x^4, 1)",
        "y ~ poisson(exp(abs(x)))",
        "y ~ normal(sin(x), 1)",
        "y ~ normal(x * z, 1)",
        "y ~ normal(1 / x, 1)",
        "y ~ poisson(exp(x) + exp(z))",
        "y ~ normal(x, exp(z))",
        "y ~ student_t(3, x, 1)",
        "y ~ normal(if x > 0 then x else -x, 1)",
        "if x > 0 { y ~ normal(x, 1) } else { y ~ normal(-x, 1) }",
        "logdensity y = -abs(y - x)",
    };
    for (size_t i = 0; i < sizeof distributions / sizeof *distributions; i++)
        if (is_twisting_safe(linear, distributions[i]))
            fail_msg("%s", distributions[i]);
    assert_false(is_twisting_safe("x ~ normal(x + 3 - exp(x), 1)", "y ~ poisson(exp(x))"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_monotone_argument_of_a_light_tailed_distribution_is_safe),
        cmocka_unit_test(possibly_bimodal_models_are_unsafe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
