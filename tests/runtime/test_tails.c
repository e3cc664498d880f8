/* The gamma, beta and t tail probabilities against R's, from tiny shapes to huge ones. */
#include "runtime/distributions/student_t.h"
#include "unit.h"

typedef struct {
    char family;
    double a, b, x, log_below, log_above;
} reference_row;

static const reference_row reference[] = {
#include "tail_reference.inc"
};

enum { ROW_COUNT = sizeof reference / sizeof *reference };

/* Lane 0 has the row's arguments. The others have those of `other`, so that lanes which take
 * different methods are tested together. */
static sk_tails compute_tails(const reference_row *row, const reference_row *other)
{
    vreal a = sk_splat(other->a), b = sk_splat(other->b), x = sk_splat(other->x);
    a[0] = row->a;
    b[0] = row->b;
    x[0] = row->x;
    if (row->family == 'g')
        return sk_gamma_tails(a, x);
    if (row->family == 'b')
        return sk_beta_tails(a, b, x, 1 - x);
    return (sk_tails){sk_student_t_log_above(a, -x), sk_student_t_log_above(a, x)};
}

TEST(both_tails_have_a_small_relative_error)
{
    int failure_count = 0;
    for (size_t i = 0; i < ROW_COUNT; i++) {
        const reference_row *row = &reference[i], *other = &reference[(i + 17) % ROW_COUNT];
        sk_tails tails = compute_tails(row, other->family == row->family ? other : row);
        if (fabs(tails.below[0] - row->log_below) < 2e-8 &&
            fabs(tails.above[0] - row->log_above) < 2e-8)
            continue;
        print_error("%c(%g, %g) at %.17g gives %.12g and %.12g, expected %.12g and %.12g\n",
                    row->family, row->a, row->b, row->x, tails.below[0], tails.above[0],
                    row->log_below, row->log_above);
        failure_count++;
    }
    assert_int_equal(failure_count, 0);
}

TEST(the_ends_of_the_support_are_exact)
{
    const double shapes[] = {1e-8, 3, 50, 1e7};
    for (size_t i = 0; i < 16; i++) {
        vreal a = sk_splat(shapes[i / 4]), b = sk_splat(shapes[i % 4]);
        assert_true(sk_gamma_log_mass(a, sk_splat(0), sk_splat(INFINITY))[0] == 0);
        assert_true(sk_beta_log_mass(a, b, sk_splat(0), sk_splat(1))[0] == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_tails_have_a_small_relative_error),
        cmocka_unit_test(the_ends_of_the_support_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
