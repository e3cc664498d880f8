/* The Kalman filter against the joint normal density of all the observations. Each test retraces
 * its model with every quantity as a constant plus a combination of independent unit normals. */
#include "estimates.h"

enum { TERMS = 80, MOST_OBSERVATIONS = 24 };

typedef struct {
    long double constant, noise[TERMS];
} affine;

typedef struct {
    affine residuals[MOST_OBSERVATIONS];
    int terms, observations;
} joint;

/* a x + b y + c */
static affine combine_affine(double a, affine x, double b, affine y, double c)
{
    affine sum = {a * x.constant + b * y.constant + c, {0}};
    for (int i = 0; i < TERMS; i++)
        sum.noise[i] = a * x.noise[i] + b * y.noise[i];
    return sum;
}

static affine make_constant(double c)
{
    return (affine){c, {0}};
}

static affine transform_affine(double a, affine x, double c)
{
    return combine_affine(a, x, 0, x, c);
}

static affine draw_normal(joint *j, affine mean, double sd)
{
    assert_true(j->terms < TERMS);
    mean.noise[j->terms++] = sd;
    return mean;
}

static void add_observation(joint *j, double y, affine mean, double sd)
{
    assert_true(j->observations < MOST_OBSERVATIONS);
    if (!isnan(y))
        j->residuals[j->observations++] = transform_affine(1, draw_normal(j, mean, sd), -y);
}

static long double get_covariance(const affine *x, const affine *y)
{
    long double sum = 0;
    for (int i = 0; i < TERMS; i++)
        sum += x->noise[i] * y->noise[i];
    return sum;
}

/* Gram-Schmidt factors the covariance without forming it, so a diffuse start costs few digits. */
static double compute_log_density(joint *j)
{
    long double sum = 0;
    for (affine *r = j->residuals; r < j->residuals + j->observations; r++) {
        long double variance = get_covariance(r, r);
        sum -= (logl(2 * M_PI * variance) + r->constant * r->constant / variance) / 2;
        for (affine *later = r + 1; later < j->residuals + j->observations; later++) {
            long double slope = get_covariance(later, r) / variance;
            later->constant -= slope * r->constant;
            for (int i = 0; i < TERMS; i++)
                later->noise[i] -= slope * r->noise[i];
        }
    }
    return (double)sum;
}

static const char DATA[] = "time,y,z,u\n1,0.7,1.9,0.5\n2,NA,0.4,-1\n3,-0.3,NA,2\n5,1.8,2.6,0.1\n"
                           "6,NA,NA,1\n7,2.2,3.5,-0.4\n10,1.1,0.2,0.8";
static const double TIME[] = {1, 2, 3, 5, 6, 7, 10}, Y[] = {0.7, NAN, -0.3, 1.8, NAN, 2.2, 1.1},
                    Z[] = {1.9, 0.4, NAN, 2.6, NAN, 3.5, 0.2},
                    U[] = {0.5, -1, 2, 0.1, 1, -0.4, 0.8};
enum { ROWS = 7 };

static int get_gap_before(int row)
{
    return row ? (int)(TIME[row] - TIME[row - 1]) : 0;
}

static void check_loglik(const char *model, const lang_override *set, double expected,
                         double tolerance)
{
    test_problem p = create_problem((problem_text){.model = model, .data = DATA, .set = set});
    filter_settings kalman = {.kind = SKUA_FILTER_KALMAN};
    assert_near(problem_run_filter(&p, kalman, 0, NULL).loglik, expected, tolerance);
    problem_close(&p);
}

TEST(one_model_in_many_spellings)
{
    joint j = {0};
    affine x = draw_normal(&j, make_constant(1), 2);
    for (int row = 0; row < ROWS; row++) {
        for (int step = 0; step < get_gap_before(row); step++)
            x = draw_normal(&j, transform_affine(0.6, x, 0.4), 0.5);
        add_observation(&j, Y[row], x, 0.3);
    }
    double expected = compute_log_density(&j);
    const char *spellings[] = {
        "initial { x ~ normal(1, 2) }\nstep { x ~ normal(1 + b * (x - 1), 0.5) }\n"
        "observe { y ~ normal(x, 0.3) }",
        "initial { let e ~ normal(0, 1); x = 1 - 2 * e }\n"
        "step { let e ~ normal(0.4, 0.3); let f ~ normal(0, 4); x = x * b; x += e; x -= -f / 10 }\n"
        "observe { let m = (x + x) / 2; y ~ normal(sd = 0.3, mean = m) }",
        "initial { w[1..2] = 0; for k in 1..2 { w[k] ~ normal(0.5, sqrt(2)) } }\n"
        "step { for k in 1..2 { w[k] ~ normal(b * w[k] + 0.2, 0.2 + k / 10) } }\n"
        "observe { y ~ normal(sum(w), 0.3) }",
        "initial { x ~ normal(1, 2) }\n"
        "step { if b > 0 { x ~ normal(b * x, 0.3) } else { x = 0 }; x ~ normal(x + 0.4, 0.4) }\n"
        "observe { y ~ normal(if t > 0 then x else 5 * x, 0.3) }",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        text model = {0};
        text_printf(&model, "param b ~ uniform(-1, 1)\n%s", spellings[i]);
        check_loglik(model.chars, POINT({"b", 0.6}), expected, 1e-10);
        text_free(&model);
    }
}

TEST(a_diffuse_trend_with_a_noise_free_level)
{
    const char *model = "param wide ~ exponential(1)\n"
                        "initial { level ~ normal(0, wide); slope ~ normal(0, wide) }\n"
                        "step { level += slope; slope ~ normal(slope, 0.1) }\n"
                        "observe { y ~ normal(level, 0.5); z ~ normal(level + slope, 0.01) }";
    for (int power = 0; power <= 8; power += 2) {
        double wide = pow(10, power);
        joint j = {0};
        affine level = draw_normal(&j, make_constant(0), wide),
               slope = draw_normal(&j, make_constant(0), wide);
        for (int row = 0; row < ROWS; row++) {
            for (int step = 0; step < get_gap_before(row); step++) {
                level = combine_affine(1, level, 1, slope, 0);
                slope = draw_normal(&j, slope, 0.1);
            }
            add_observation(&j, Y[row], level, 0.5);
            add_observation(&j, Z[row], combine_affine(1, level, 1, slope, 0), 0.01);
        }
        check_loglik(model, POINT({"wide", wide}), compute_log_density(&j), 1e-9 + 1e-13 * wide);
    }
}

TEST(lags_and_constants_make_the_covariance_singular)
{
    joint j = {0};
    affine x = draw_normal(&j, make_constant(0), 1), lag = x;
    for (int row = 0; row < ROWS; row++) {
        for (int step = 0; step < get_gap_before(row); step++) {
            affine next = draw_normal(&j, combine_affine(0.5, x, -0.3, lag, 0.2), 0.7);
            lag = x;
            x = next;
        }
        add_observation(&j, Y[row], x, 0.4);
        add_observation(&j, Z[row], combine_affine(1, lag, -1, x, 2), 0.9);
    }
    check_loglik("initial { x ~ normal(0, 1); lag = x; k = 2 }\n"
                 "step { let next ~ normal(0.5 * x - 0.3 * lag + k / 10, 0.7); lag = x; x = next\n"
                 "       k ~ normal(k, 0) }\n"
                 "observe { y ~ normal(x, 0.4); z ~ normal(lag - x + k, 0.9) }",
                 NULL, compute_log_density(&j), 1e-10);
}

TEST(coefficients_that_vary_small_steps_and_a_counter)
{
    joint j = {0};
    affine x = draw_normal(&j, make_constant(U[0]), 1);
    for (int row = 0; row < ROWS; row++) {
        affine total = make_constant(0);
        for (int step = 0; step < 2 * get_gap_before(row); step++) {
            double t = TIME[row - 1] + 0.5 * step;
            double u = U[row - 1] + (U[row] - U[row - 1]) * 0.5 * step / get_gap_before(row);
            x = draw_normal(&j, transform_affine(cos(t), x, 0.5 * u), sqrt(0.5) * exp(u / 3));
            total = combine_affine(1, total, 0.5, x, 0);
        }
        add_observation(&j, Y[row], transform_affine(U[row], x, 0), 1 + TIME[row] / 10);
        add_observation(&j, row ? Z[row] : NAN, total, 0.6);
    }
    test_problem p = create_problem((problem_text){
        .model =
            "covariate u\nstart 1\ncounter total (window = gap)\ninitial { x ~ normal(u, 1) }\n"
            "step (dt = 0.5) {\n    x ~ normal(cos(t) * x + u * dt, sqrt(dt) * exp(u / 3))\n"
            "    total += x * dt\n}\n"
            "observe { y ~ normal(u * x, 1 + t / 10); z ~ normal(total, 0.6) }",
        .data = "time,y,z,u\n1,0.7,NA,0.5\n2,NA,0.4,-1\n3,-0.3,NA,2\n5,1.8,2.6,0.1\n"
                "6,NA,NA,1\n7,2.2,3.5,-0.4\n10,1.1,0.2,0.8"});
    double expected = compute_log_density(&j);
    filter_settings kalman = {.kind = SKUA_FILTER_KALMAN};
    assert_near(problem_run_filter(&p, kalman, 0, NULL).loglik, expected, 1e-10);
    assert_unbiased(&p, make_bootstrap_settings(500), 400, expected, 0.03);
    problem_close(&p);
}

TEST(nonlinear_and_non_gaussian_models_are_refused)
{
    const char *bodies[][2] = {
        {"x ~ normal(x * x, 1)", "y ~ normal(x, 1)"},
        {"x ~ normal(x, 1 + abs(x))", "y ~ normal(x, 1)"},
        {"let e ~ normal(0, 1); x += e * x", "y ~ normal(x, 1)"},
        {"let e ~ normal(0, 1); x += e * e", "y ~ normal(x, 1)"},
        {"x ~ normal(x, 1) in (0, inf)", "y ~ normal(x, 1)"},
        {"if x > 0 { x ~ normal(x, 1) }", "y ~ normal(x, 1)"},
        {"x ~ normal(max(x, 0), 1)", "y ~ normal(x, 1)"},
        {"x ~ normal(1 / x, 1)", "y ~ normal(x, 1)"},
        {"let a = 1; for k in 1..2 { x = a * x; a = x }", "y ~ normal(x, 1)"},
        {"x ~ student_t(5, x, 1)", "y ~ normal(x, 1)"},
        {"x ~ normal(x, 1)", "y ~ normal(x, exp(x))"},
        {"x ~ normal(x, 1)", "y ~ normal(x, 1) in (-5, 5)"},
        {"x ~ normal(x, 1)", "y ~ normal(if x > 0 then x else 0, 1)"},
        {"x ~ normal(x, 1)", "logdensity y = -abs(y - x)"},
    };
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        text source = {0};
        text_printf(&source, "initial { x ~ normal(0, 1) }\nstep { %s }\nobserve { %s }",
                    bodies[i][0], bodies[i][1]);
        ir_model *model = compile_model(source.chars);
        if (ssm_supports(model, SKUA_FILTER_KALMAN, NULL))
            fail_msg("the Kalman filter accepts\n%s", source.chars);
        ir_model_free(model);
        text_free(&source);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_model_in_many_spellings),
        cmocka_unit_test(a_diffuse_trend_with_a_noise_free_level),
        cmocka_unit_test(lags_and_constants_make_the_covariance_singular),
        cmocka_unit_test(coefficients_that_vary_small_steps_and_a_counter),
        cmocka_unit_test(nonlinear_and_non_gaussian_models_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
