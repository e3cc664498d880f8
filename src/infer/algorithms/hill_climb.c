#include "infer/algorithms/hill_climb.h"

#include <gsl/gsl_math.h>
#include <gsl/gsl_sort_double.h>

#include "infer/algorithms/tempered_smc.h"
#include "infer/moves/multiscale.h"
#include "numeric/selection.h"

static const struct hill_climb_config {
    double full_draw_fraction, multimodal_probability, redrawn_coordinates;
    double stretched_fraction, stretch, niche_radius;
    size_t starts_per_climber, final_count;
    double base_steps, steps_per_dimension, step_growth, depth_per_round;
} CONFIG = {
    .full_draw_fraction = 0.2,     /* of the starts, which take every coordinate from the prior */
    .multimodal_probability = 0.9, /* of redrawing a coordinate that the model marks as such */
    .redrawn_coordinates = 0.5,    /* the mean number of others */
    /* A narrow mode need not lie in the bulk of the prior, so this fraction of the redrawn
     * coordinates is moved this many times as far from its centre. */
    .stretched_fraction = 0.3,
    .stretch = 2,
    /* In spacings of a grid of the climbers. At this radius a random packing has about as many
     * niches as climbers, so that they compete with their neighbours alone. */
    .niche_radius = 0.7,
    .starts_per_climber = 16,
    .final_count = 4,
    /* In the first round: each coordinate moves about three times. */
    .base_steps = 4,
    .steps_per_dimension = 2,
    .step_growth = 1.4,       /* under 2, so that the first rounds take most of the cost */
    .depth_per_round = 0.125, /* steps are long at first, and shorter ones join in */
};

enum { BATCH_SIZE = SMC_MAX_MEMBERS, MAX_COMPETITORS = 2 * BATCH_SIZE, MAX_CLIMBERS = 512 };
enum { MAX_NICHE_COORDINATES = 8 };

/* Maps coordinates to the unit interval, roughly as the prior's distribution function does. */
typedef struct {
    double centers[MIXTURE_MAX_DIMENSION], widths[MIXTURE_MAX_DIMENSION];
    /* Those in which climbers are kept apart: the ones that the model marks as multimodal, or else
     * all. With too many, no two climbers would be close. */
    size_t niche_count, niche_coordinates[MAX_NICHE_COORDINATES];
} prior_frame;

static void init_frame(prior_frame *frame, const point_evaluator *e)
{
    const prior *p = e->target.prior;
    get_prior_ranges(p, frame->centers, frame->widths, get_member_values(&e->trials, 0));
    frame->niche_count = 0;
    for (int takes_all = 0; takes_all < 2 && frame->niche_count == 0; takes_all++)
        for (size_t j = 0; j < e->dimension && frame->niche_count < MAX_NICHE_COORDINATES; j++)
            if (takes_all || prior_is_multimodal(p, j))
                frame->niche_coordinates[frame->niche_count++] = j;
}

static double get_step_count(size_t dimension, size_t round)
{
    return (CONFIG.base_steps + CONFIG.steps_per_dimension * (double)dimension) *
           pow(CONFIG.step_growth, (double)round);
}

double get_climb_evaluations_per_start(size_t dimension)
{
    return 1 + get_step_count(dimension, 0) / (double)CONFIG.starts_per_climber /
                   (1 - CONFIG.step_growth / 2);
}

static void draw_start(const pmmh_context *c, const prior_frame *frame, size_t trial,
                       const double *base, rng *r)
{
    const population *trials = &c->evaluator.trials;
    const prior *p = trials->prior;
    size_t d = trials->dimension;
    evaluated_point *start = get_member(trials, trial);
    *start = (evaluated_point){.loglik = NAN, .key = rng_key(r)};
    start->prior = prior_draw(p, r, NULL, start->coordinates, get_member_values(trials, trial));
    if (rng_uniform(r) < CONFIG.full_draw_fraction)
        return;
    bool is_redrawn[MIXTURE_MAX_DIMENSION], has_redrawn = false;
    while (!has_redrawn)
        for (size_t j = 0; j < d; j++)
            has_redrawn |= is_redrawn[j] =
                rng_uniform(r) < (prior_is_multimodal(p, j)
                                      ? CONFIG.multimodal_probability
                                      : CONFIG.redrawn_coordinates / (double)d);
    for (size_t j = 0; j < d; j++) {
        double *x = &start->coordinates[j];
        if (!is_redrawn[j])
            *x = base[j];
        else if (rng_uniform(r) < CONFIG.stretched_fraction)
            *x = frame->centers[j] + CONFIG.stretch * (*x - frame->centers[j]);
    }
    population_evaluate_prior(trials, trial);
}

typedef struct {
    double position[MAX_NICHE_COORDINATES];
} niche;

static niche locate_niche(const prior_frame *frame, const double *point)
{
    const double logistic_range = 2 * log(3); /* between its quartiles */
    niche result = {0};
    for (size_t k = 0; k < frame->niche_count; k++) {
        size_t j = frame->niche_coordinates[k];
        result.position[k] =
            1 / (1 + exp(logistic_range * (frame->centers[j] - point[j]) / frame->widths[j]));
    }
    return result;
}

static bool is_occupied(const niche *occupied, size_t count, niche candidate, size_t dimension,
                        double radius)
{
    for (const niche *other = occupied; other < occupied + count; other++) {
        size_t k = 0;
        while (k < dimension && fabs(other->position[k] - candidate.position[k]) < radius)
            k++;
        if (k == dimension)
            return true;
    }
    return false;
}

/* Fills `best` with up to `count` points, each the best of its niche and outside the known modes.
 * Unless `visited` is NULL, those inside are recorded in it. */
static void select_best(population *best, const population *points, size_t count,
                        const prior_frame *frame, const mode_set *modes, mode_set *visited,
                        size_t search)
{
    double scores[MAX_COMPETITORS];
    size_t order[MAX_COMPETITORS];
    niche occupied[MAX_CLIMBERS];
    double radius = CONFIG.niche_radius * pow((double)count, -1 / (double)frame->niche_count);
    for (size_t i = 0; i < points->count; i++)
        scores[i] = -get_log_target(get_member(points, i));
    gsl_sort_index(order, scores, 1, points->count);
    best->count = 0;
    count = GSL_MIN(count, MAX_CLIMBERS);
    for (size_t i = 0; i < points->count && best->count < count && scores[order[i]] < INFINITY;
         i++) {
        mode_membership membership = mode_set_classify(modes, points, order[i]);
        niche own = locate_niche(frame, get_member(points, order[i])->coordinates);
        if (membership.is_inside && visited)
            mode_set_record_visit(visited, membership.mode, search);
        if (membership.is_inside ||
            is_occupied(occupied, best->count, own, frame->niche_count, radius))
            continue;
        occupied[best->count] = own;
        population_append(best, points, order[i]);
    }
}

bool start_climb(population *climbers, size_t count, const mode_set *modes, pmmh_context *c, rng *r,
                 skua_error *err)
{
    prior_frame frame;
    init_frame(&frame, &c->evaluator);
    climbers->count = 0;
    for (size_t first = 0; first < count; first += BATCH_SIZE) {
        population starts = c->evaluator.trials;
        size_t bases[BATCH_SIZE];
        starts.count = GSL_MIN(count - first, BATCH_SIZE);
        select_systematic(c->posterior.weights, c->posterior.count, rng_uniform(r), bases,
                          starts.count);
        for (size_t i = 0; i < starts.count; i++)
            draw_start(c, &frame, i, weighted_sample_get_point(&c->posterior, bases[i]), r);
        if (!evaluate_trials(&c->evaluator, starts.count, tuner_get_settings(&c->tuner), err))
            return false;
        for (size_t i = 0; i < climbers->count; i++)
            population_append(&starts, climbers, i);
        select_best(climbers, &starts, count / CONFIG.starts_per_climber, &frame, modes, NULL, 0);
    }
    return true;
}

bool climb(population *climbers, population *scratch, size_t step_count, double max_depth,
           const mode_set *modes, pmmh_context *c, rng *r, skua_error *err)
{
    multiscale_move steps;
    multiscale_init(&steps, modes->approximations[0], max_depth,
                    get_member_values(&c->evaluator.trials, 0));
    transition t = {.moves = {&steps.base},
                    .probabilities = {1},
                    .inverse_temperature = 1,
                    .settings = tuner_get_settings(&c->tuner)};
    population_copy(scratch, climbers);
    for (size_t i = 0; i < step_count && scratch->count > 0; i++)
        if (!apply_transition(&t, scratch, &c->evaluator, rng_key(r), &c->round, err))
            return false;
    population_copy(climbers, scratch);
    return true;
}

bool run_climb_round(population *climbers, population *scratch, size_t round, mode_set *modes,
                     size_t search, pmmh_context *c, rng *r, bool *is_last, skua_error *err)
{
    if (!climb(climbers, scratch, (size_t)get_step_count(climbers->dimension, round),
               fmin(CONFIG.depth_per_round * (double)(round + 2), 1), modes, c, r, err))
        return false;
    prior_frame frame;
    init_frame(&frame, &c->evaluator);
    *is_last = climbers->count <= CONFIG.final_count;
    select_best(climbers, scratch, *is_last ? scratch->count : scratch->count / 2, &frame, modes,
                modes, search);
    return true;
}
