#include "goodness_of_fit.h"

typedef struct {
    const char *name;
    vreal (*ours)(vreal);
    long double (*exact)(long double);
    double lower, upper; /* sampled evenly, or by ratio if both have one sign */
    double ulps, floor;  /* an ulp is that of the result, or of the floor if that is larger */
} function_case;

#define WRAP(name)                                                                                 \
    static vreal our_##name(vreal x)                                                               \
    {                                                                                              \
        return sk_##name(x);                                                                       \
    }
WRAP(exp)
WRAP(expm1)
WRAP(log)
WRAP(log1p)
WRAP(lgamma)
WRAP(sqrt)
WRAP(floor)
WRAP(ceil)
WRAP(round)
WRAP(sin)
WRAP(cos)
WRAP(tan)
WRAP(tanh)
WRAP(atan)
WRAP(erfc)

#define FUNCTION(name) #name, our_##name, name##l
static const function_case functions[] = {
    {FUNCTION(exp), -746, 709.78, 1.5, 0},
    {FUNCTION(exp), -2, 2, 1.5, 0},
    {FUNCTION(expm1), -50, 709.78, 2.5, 0},
    {FUNCTION(expm1), -2, 2, 2.5, 0},
    {FUNCTION(expm1), -1e-300, -1, 2.5, 0},
    {FUNCTION(log), 5e-324, 1e308, 2, 0},
    {FUNCTION(log), 0.25, 4, 2, 0},
    {FUNCTION(log1p), -1, 3, 3.5, 0},
    {FUNCTION(log1p), 1e-300, 1e300, 3.5, 0},
    {FUNCTION(lgamma), 1e-305, 1e305, 4, 16},
    {FUNCTION(lgamma), 0.01, 100, 4, 16},
    {FUNCTION(lgamma), -5, 5, 4, 16},
    {FUNCTION(sqrt), 1e-300, 1e300, 0.501, 0},
    {FUNCTION(floor), -1e-3, -1e18, 0, 0},
    {FUNCTION(floor), 1e-3, 1e18, 0, 0},
    {FUNCTION(ceil), -10, 10, 0, 0},
    {"round", our_round, rintl, 1e-3, 1e18, 0, 0},
    {FUNCTION(sin), -1e4, 1e4, 3.5, 0},
    {FUNCTION(cos), -1e4, 1e4, 3.5, 0},
    {FUNCTION(tan), -10, 10, 3.5, 0},
    {FUNCTION(tanh), -20, 20, 3.5, 0},
    {FUNCTION(atan), -100, 100, 3.5, 0},
    {FUNCTION(erfc), -6, 28, 6, 0},
};

static double ulps(double actual, long double exact, double floor)
{
    double rounded = (double)exact, size = fmax(fabs(rounded), floor);
    if (!isfinite(rounded))
        return actual == rounded || (isnan(actual) && isnan(rounded)) ? 0 : INFINITY;
    return isnan(actual) ? INFINITY : fabsl(actual - exact) / (nextafter(size, INFINITY) - size);
}

static vreal draw_between(sk_rng *rng, double lower, double upper)
{
    vreal x = sk_uniform(rng);
    for (int lane = 0; lane < SK_LANES; lane++)
        x[lane] = (lower > 0) == (upper > 0)
                      ? copysign(pow(fabs(lower), x[lane]) * pow(fabs(upper), 1 - x[lane]), lower)
                      : lower + (upper - lower) * x[lane];
    return x;
}

static void check_function(const function_case *f, vreal x)
{
    vreal y = f->ours(x);
    for (int lane = 0; lane < SK_LANES; lane++) {
        double error = ulps(y[lane], f->exact(x[lane]), f->floor);
        if (!(error <= f->ulps))
            fail_msg("%s(%.17g) is %.17g, %.2f ulps out", f->name, x[lane], y[lane], error);
    }
}

TEST(functions_are_accurate_over_their_range)
{
    sk_rng rng = create_rng(1);
    for (int i = 0; i < COUNT(functions); i++)
        for (int round = 0; round < 100000 / SK_LANES; round++)
            check_function(&functions[i],
                           draw_between(&rng, functions[i].lower, functions[i].upper));
}

TEST(special_values_are_right_and_leave_other_lanes_alone)
{
    for (int i = 0; i < COUNT(functions); i++)
        for (int j = 0; j < COUNT(extreme_values); j++) {
            vreal x = sk_splat(1.5);
            x[j % SK_LANES] = extreme_values[j];
            check_function(&functions[i], x);
        }
    assert_near(sk_exp(sk_splat(0))[0], 1, 0);
    assert_near(sk_log(sk_splat(-0.0))[0], -INFINITY, 0);
    assert_near(sk_log1p(sk_splat(-1))[0], -INFINITY, 0);
    assert_near(sk_lgamma(sk_splat(1))[0], 0, 0);
    assert_near(sk_lgamma(sk_splat(2))[0], 0, 0);
}

TEST(powers_are_accurate_and_integer_ones_exact)
{
    sk_rng rng = create_rng(2);
    for (int round = 0; round < 200000 / SK_LANES; round++) {
        vreal x = round % 2 ? draw_between(&rng, 1e-300, 1e300) : draw_between(&rng, 0.01, 1e6);
        vreal y = round % 3 ? draw_between(&rng, -2.5, 2.5) : draw_between(&rng, -50, 50),
              z = sk_pow(x, y);
        for (int lane = 0; lane < SK_LANES; lane++)
            assert_near(ulps(z[lane], powl(x[lane], y[lane]), 1e-300), 0, 8);
    }
    for (int x = -20; x <= 20; x++)
        for (int y = 0; y <= 10; y++)
            assert_near(sk_pow(sk_splat(x), sk_splat(y))[0], pow(x, y), 0);
    for (int x = 0; x <= 1000; x++)
        assert_near(sk_pow(sk_splat(x * x), sk_splat(0.5))[0], x, 0);
    for (int i = 0; i < COUNT(extreme_values); i++)
        for (int j = 0; j < COUNT(extreme_values); j++) {
            double z = sk_pow(sk_splat(extreme_values[i]), sk_splat(extreme_values[j]))[0];
            assert_near(ulps(z, powl(extreme_values[i], extreme_values[j]), 1e-300), 0, 8);
        }
}

TEST(log_rising_is_accurate_for_huge_arguments)
{
    sk_rng rng = create_rng(3);
    for (int round = 0; round < 1000; round++) {
        vreal a = draw_between(&rng, 1e-3, round % 2 ? 1e18 : 30),
              n = sk_floor(draw_between(&rng, 0.5, 200));
        vreal whole = sk_log_rising(a, n), half = sk_log_rising(a, sk_splat(0.5));
        for (int lane = 0; lane < SK_LANES; lane++) {
            long double sum = 0, x = a[lane];
            for (int k = 0; k < n[lane]; k++)
                sum += logl(x + k);
            assert_near(ulps(whole[lane], sum, 16), 0, 8);
            long double exact = x > 1e3 ? logl(x) / 2 - 1 / (8 * x) + 1 / (192 * x * x * x)
                                        : lgammal(x + 0.5L) - lgammal(x);
            assert_near(ulps(half[lane], exact, 16), 0, 8);
        }
    }
}

TEST(mod_and_round_follow_r)
{
    static const double cases[][3] = {{7, 3, 1},        {-7, 3, 2}, {7, -3, -2},
                                      {-7, -3, -1},     {6, 3, 0},  {5.5, 2, 1.5},
                                      {5, INFINITY, 5}, {-6, 3, 0}, {-5, INFINITY, INFINITY}};
    for (int i = 0; i < COUNT(cases); i++)
        assert_near(sk_mod(sk_splat(cases[i][0]), sk_splat(cases[i][1]))[0], cases[i][2], 0);
    assert_true(isnan(sk_mod(sk_splat(1), sk_splat(0))[0]));
    assert_near(sk_round(sk_splat(2.5))[0], 2, 0);
    assert_near(sk_round(sk_splat(-3.5))[0], -4, 0);
}

TEST(min_and_max_propagate_nan)
{
    vreal one = sk_splat(1), two = sk_splat(2), nan = sk_splat(NAN);
    assert_near(sk_min(two, one)[0], 1, 0);
    assert_near(sk_max(one, two)[0], 2, 0);
    assert_true(isnan(sk_min(one, nan)[0]) && isnan(sk_min(nan, one)[0]));
    assert_true(isnan(sk_max(one, nan)[0]) && isnan(sk_max(nan, one)[0]));
}

TEST(masks_pick_lanes)
{
    unsigned all = (1U << SK_LANES) - 1;
    vreal one = sk_splat(1), nan = sk_splat(NAN);
    for (int n = -300; n <= 300; n++) {
        int lanes = n < 0 ? 0 : n > SK_LANES ? SK_LANES : n;
        vmask first = sk_first_lanes(n);
        assert_int_equal(sk_mask_bits(first), (1U << lanes) - 1);
        assert_int_equal(sk_mask_bits(sk_not(first)), all >> lanes << lanes);
        assert_near(sk_sum_lanes(sk_select(first, one, 3 * one)), 3 * SK_LANES - 2 * lanes, 0);
    }
    assert_true(sk_all(sk_and(sk_ne(nan, nan), sk_mask_splat(true))));
    assert_false(sk_any(sk_or(sk_or(sk_le(nan, one), sk_gt(nan, one)), sk_eq(nan, nan))));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_are_accurate_over_their_range),
        cmocka_unit_test(special_values_are_right_and_leave_other_lanes_alone),
        cmocka_unit_test(powers_are_accurate_and_integer_ones_exact),
        cmocka_unit_test(log_rising_is_accurate_for_huge_arguments),
        cmocka_unit_test(mod_and_round_follow_r),
        cmocka_unit_test(min_and_max_propagate_nan),
        cmocka_unit_test(masks_pick_lanes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
