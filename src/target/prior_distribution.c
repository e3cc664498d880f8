/* Truncation and the location-scale transform, over the families of graph/distributions. */
#include "target/prior_distribution.h"

#include <string.h>

bool prior_distribution_has_same_arguments(const sk_prior *a, const sk_prior *b)
{
    return a->form.location == b->form.location && a->form.scale == b->form.scale &&
           a->form.shape[0] == b->form.shape[0] && a->form.shape[1] == b->form.shape[1];
}

bool prior_distribution_is_scale_free(const sk_prior *prior)
{
    return ir_distribution_is_bounded_by_arguments(ir_distribution_get_info(prior->distribution));
}

/* P(X > x) or P(X < x), each with a small relative error. x is in the closed support. */
static inline double get_tail(const sk_prior *prior, double x, bool is_upper)
{
    const ir_distribution_info *info = ir_distribution_get_info(prior->distribution);
    if (x == info->support[0] || x == info->support[1])
        return is_upper == (x == info->support[0]);
    double z = ((info->is_exponentiated ? log(x) : x) - prior->form.location) / prior->form.scale;
    return isinf(z)
               ? is_upper == (z < 0)
               : prior_distribution_get_family(prior)->get_tail(prior->form.shape, z, is_upper);
}

/* The tail probabilities at the two bounds, in the tail where their difference is accurate. */
typedef struct {
    bool is_upper;
    double at_lower, at_upper;
} bound_tails;

static inline bound_tails get_bound_tails(const sk_prior *prior)
{
    double below = get_tail(prior, prior->lower, false);
    bool is_upper = below > 0.5;
    return (bound_tails){is_upper, is_upper ? get_tail(prior, prior->lower, true) : below,
                         get_tail(prior, prior->upper, is_upper)};
}

double prior_distribution_log_mass(const sk_prior *prior)
{
    bound_tails tails = get_bound_tails(prior);
    return log(fabs(tails.at_upper - tails.at_lower));
}

/* Doubles as integers in the same order. The map is its own inverse. */
static int64_t flip_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t get_rank(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return flip_negative(bits);
}

static double get_double_at_rank(int64_t rank)
{
    int64_t bits = flip_negative(rank);
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Bisects the doubles themselves, because GSL's inverses fail to converge for extreme shapes. */
double prior_distribution_quantile(const sk_prior *prior, double probability)
{
    bound_tails tails = get_bound_tails(prior);
    double target = (1 - probability) * tails.at_lower + probability * tails.at_upper;
    int64_t low = get_rank(prior->lower);
    int64_t high = get_rank(prior->upper);
    while (low + 1 < high) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        double tail = get_tail(prior, get_double_at_rank(middle), tails.is_upper);
        if (tail == target)
            return get_double_at_rank(middle);
        if ((tail < target) != tails.is_upper)
            low = middle;
        else
            high = middle;
    }
    return get_double_at_rank(get_double_at_rank(high) < prior->upper ? high : low);
}

double prior_distribution_get_exponent_at(const sk_prior *prior, double bound)
{
    const standard_family *family = prior_distribution_get_family(prior);
    return family->get_exponent_at ? family->get_exponent_at(prior->form.shape, bound) : 1;
}

double prior_distribution_draw(const sk_prior *prior, rng *r)
{
    enum { MAX_REJECTIONS = 16 }; /* before inverting the CDF instead */
    const standard_family *family = prior_distribution_get_family(prior);
    for (int i = 0; i < MAX_REJECTIONS; i++) {
        double x =
            prior->form.location + prior->form.scale * family->draw_scalar(prior->form.shape, r);
        x = ir_distribution_get_info(prior->distribution)->is_exponentiated ? exp(x) : x;
        if (x >= prior->lower && x <= prior->upper)
            return x;
    }
    return prior_distribution_quantile(prior, rng_uniform(r));
}
