#include "goodness_of_fit.h"

/* From Random123's file of known answers. */
TEST(philox_gives_the_published_values)
{
    uint64_t zeros[4] = {0};
    sk_philox((sk_key){{0, 0}}, zeros);
    const uint64_t of_zeros[] = {0x16554d9eca36314c, 0xdb20fe9d672d0fdc, 0xd7e772cee186176b,
                                 0x7e68b68aec7ba23b};
    assert_memory_equal(zeros, of_zeros, sizeof zeros);

    uint64_t pi[] = {0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0,
                     0x082efa98ec4e6c89};
    sk_philox((sk_key){{0x452821e638d01377, 0xbe5466cf34e90c6c}}, pi);
    const uint64_t of_pi[] = {0xa528f45403e61d95, 0x38c72dbd566e9788, 0xa5a1610e72fd18b5,
                              0x57bd43b5e52b7fe6};
    assert_memory_equal(pi, of_pi, sizeof pi);
}

/* The reference implementation's output from the state 1, 2, 3, 4. */
TEST(each_lane_gives_the_published_xoshiro_values)
{
    const uint64_t expected[] = {41943041U,
                                 58720359U,
                                 3588806011781223U,
                                 3591011842654386U,
                                 9228616714210784205U,
                                 9973669472204895162U,
                                 14011001112246962877U,
                                 12406186145184390807U,
                                 15849039046786891736U,
                                 10450023813501588000U};
    for (int lane = 0; lane < SK_LANES; lane++) {
        sk_rng rng = create_rng(1);
        for (int i = 0; i < 4; i++)
            rng.state[i][lane] = i + 1;
        for (int i = 0; i < COUNT(expected); i++)
            assert_int_equal(sk_random_bits(&rng)[lane], expected[i]);
    }
}

TEST(uniforms_exclude_both_ends)
{
    sk_rng rng = {0};
    assert_near(sk_uniform(&rng)[0], 0x1p-53, 0);
    rng.state[3] = ~rng.state[3];
    assert_near(sk_uniform(&rng)[0], 1 - 0x1p-53, 0);
}

/* The difference of two independent uniforms, modulo 1, is uniform. */
static void add_difference(histogram *h, double a, double b)
{
    histogram_add(h, a - b + (a < b));
}

TEST(first_draws_of_neighbouring_seeds_streams_and_lanes_are_independent)
{
    histogram alone = {0}, seeds = {0}, streams = {0}, lanes = {0};
    for (uint64_t seed = 0; seed < 100000; seed++) {
        sk_rng rng = create_rng(2 * seed), next_seed = create_rng(2 * seed + 1), next_stream;
        sk_rng_seed(&next_stream, sk_key_from_seed(2 * seed), 1);
        vreal u = sk_uniform(&rng);
        int lane = seed % SK_LANES;
        histogram_add(&alone, u[lane]);
        add_difference(&seeds, u[lane], sk_uniform(&next_seed)[lane]);
        add_difference(&streams, u[lane], sk_uniform(&next_stream)[lane]);
        add_difference(&lanes, u[lane], u[(lane + 1) % SK_LANES]);
    }
    assert_true(histogram_p_value(&alone) > significance);
    assert_true(histogram_p_value(&seeds) > significance);
    assert_true(histogram_p_value(&streams) > significance);
    assert_true(histogram_p_value(&lanes) > significance);
}

TEST(the_two_normals_of_a_pair_are_independent)
{
    sk_rng rng = create_rng(2);
    histogram sums = {0}, angles = {0};
    for (int round = 0; round < 400000 / SK_LANES; round++) {
        vreal z[2];
        sk_draw_normal(&rng, 1, &z[0]);
        sk_draw_normal(&rng, 1, &z[1]);
        for (int lane = 0; lane < SK_LANES; lane++) {
            histogram_add(&sums, gsl_cdf_ugaussian_P((z[0][lane] + z[1][lane]) / sqrt(2)));
            histogram_add(&angles, atan2(z[0][lane], z[1][lane]) / (2 * M_PI) + 0.5);
        }
    }
    assert_true(histogram_p_value(&sums) > significance);
    assert_true(histogram_p_value(&angles) > significance);
}

TEST(seeding_discards_a_spare_normal)
{
    sk_rng rng = create_rng(3);
    vreal first, again;
    sk_draw_normal(&rng, 1, &first);
    sk_rng_seed(&rng, sk_key_from_seed(3), 0);
    sk_draw_normal(&rng, 1, &again);
    assert_memory_equal(&first, &again, sizeof first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_values),
        cmocka_unit_test(each_lane_gives_the_published_xoshiro_values),
        cmocka_unit_test(uniforms_exclude_both_ends),
        cmocka_unit_test(first_draws_of_neighbouring_seeds_streams_and_lanes_are_independent),
        cmocka_unit_test(the_two_normals_of_a_pair_are_independent),
        cmocka_unit_test(seeding_discards_a_spare_normal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
