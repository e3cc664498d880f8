#include "numeric/clusters.h"

#include <gsl/gsl_math.h>
#include <string.h>

#include "numeric/cholesky.h"

enum { MAX_PASSES = 20, SPLITS_TRIED = 3 };

/* The log-likelihood that each further free parameter must gain: a little stricter than AIC. */
static const double GAIN_PER_PARAMETER = 1.3;

/* A closer fit than this would not repay the time to evaluate another component. */
static const double MIN_GAIN = 0.003;

typedef struct {
    const weighted_points *data;
    double *scratch; /* 2 x dimension */
} em_workspace;

typedef struct {
    size_t count;
    normal_cluster *parts;
    double *masses; /* clusters x points: each point's weight, shared out */
    double fit;     /* the mean log density, but for a constant */
} partition;

/* A cut across one axis: a coordinate, or from `dimension` on a whitened coordinate. */
typedef struct {
    size_t part, axis;
    double threshold, nonnormality;
} cut;

static normal_cluster cluster_new(size_t d, arena *memory)
{
    return (normal_cluster){.mean = ARENA_NEW(memory, double, d + 1),
                            .covariance = ARENA_NEW(memory, double, d *d + 1),
                            .factor = ARENA_NEW(memory, double, d *d + 1)};
}

static bool estimate_cluster(const em_workspace *f, const double *masses, normal_cluster *c)
{
    size_t d = f->data->dimension;
    double squares = 0;
    c->weight = 0;
    memset(c->mean, 0, d * sizeof *c->mean);
    memset(c->covariance, 0, d * d * sizeof *c->covariance);
    for (size_t i = 0; i < f->data->count; i++) {
        c->weight += masses[i];
        squares += masses[i] * masses[i];
        for (size_t j = 0; j < d; j++)
            c->mean[j] += masses[i] * f->data->points[i * d + j];
    }
    for (size_t j = 0; j < d; j++)
        c->mean[j] /= c->weight;
    c->ess = fmin(c->weight * f->data->ess, c->weight * c->weight / squares);

    double *offset = f->scratch;
    for (size_t i = 0; i < f->data->count; i++) {
        for (size_t j = 0; j < d; j++) {
            offset[j] = f->data->points[i * d + j] - c->mean[j];
            double scaled = masses[i] * offset[j];
            for (size_t k = 0; k <= j; k++)
                c->covariance[j * d + k] += scaled * offset[k];
        }
    }
    /* Correlations shrink when points are few, and so little otherwise that a ridge stays thin. */
    double shrinkage = 1 - 1e-13 - 0.5 * exp(-1.5 * c->ess / (double)d);
    for (size_t j = 0; j < d; j++)
        for (size_t k = 0; k <= j; k++)
            c->covariance[j * d + k] *= (j == k ? 1 : shrinkage) / c->weight;
    memcpy(c->factor, c->covariance, d * d * sizeof *c->factor);
    return cholesky_decompose(c->factor, d);
}

static void assign_points(const em_workspace *f, partition *p)
{
    size_t d = f->data->dimension;
    size_t n = f->data->count;
    for (size_t k = 0; k < p->count; k++) {
        const normal_cluster *c = &p->parts[k];
        double constant = log(c->weight) - cholesky_log_determinant(c->factor, d);
        for (size_t i = 0; i < n; i++)
            p->masses[k * n + i] =
                constant -
                0.5 * cholesky_whiten(c->factor, d, &f->data->points[i * d], c->mean, f->scratch);
    }
    p->fit = 0;
    for (size_t i = 0; i < n; i++) {
        double top = -INFINITY;
        double sum = 0;
        for (size_t k = 0; k < p->count; k++)
            top = GSL_MAX(top, p->masses[k * n + i]);
        for (size_t k = 0; k < p->count; k++)
            sum += p->masses[k * n + i] = exp(p->masses[k * n + i] - top);
        for (size_t k = 0; k < p->count; k++)
            p->masses[k * n + i] *= f->data->weights[i] / sum;
        p->fit += f->data->weights[i] * (top + log(sum));
    }
}

/* EM from the masses. False if a cluster is left with too few points, or the fit does not reach
 * the min_fit. */
static bool run_em(const em_workspace *f, partition *p, double min_fit)
{
    p->fit = -INFINITY;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        for (size_t k = 0; k < p->count; k++)
            if (!estimate_cluster(f, &p->masses[k * f->data->count], &p->parts[k]) ||
                p->parts[k].ess < (double)f->data->dimension + 2)
                return false;
        double before = p->fit;
        assign_points(f, p);
        double gain = p->fit - before;
        if (gain < fmax(0.2 / f->data->ess, 2e-4) || p->fit + gain * (MAX_PASSES - pass) < min_fit)
            break;
    }
    return p->fit > min_fit;
}

/* A point's standard score along each axis. */
static const double *compute_scores(const em_workspace *f, const normal_cluster *c, size_t point)
{
    size_t d = f->data->dimension;
    const double *x = &f->data->points[point * d];
    for (size_t j = 0; j < d; j++)
        f->scratch[j] = (x[j] - c->mean[j]) / sqrt(c->covariance[j * d + j]);
    cholesky_whiten(c->factor, d, x, c->mean, f->scratch + d);
    return f->scratch;
}

/* The cuts along which the clusters are least normal, best first. */
static void find_cuts(const em_workspace *f, const partition *p, double *moments, cut *best)
{
    size_t d = f->data->dimension;
    size_t n = f->data->count;
    for (size_t k = 0; k < p->count; k++) {
        memset(moments, 0, 4 * d * sizeof *moments);
        for (size_t i = 0; i < n; i++) {
            const double *z = compute_scores(f, &p->parts[k], i);
            for (size_t axis = 0; axis < 2 * d; axis++) {
                double cubed = p->masses[k * n + i] * z[axis] * z[axis] * z[axis];
                moments[2 * axis] += cubed;
                moments[2 * axis + 1] += cubed * z[axis];
            }
        }
        for (size_t axis = 0; axis < 2 * d; axis++) {
            if (axis == d) /* the same as the first */
                continue;
            double skew = moments[2 * axis] / p->parts[k].weight;
            double excess = moments[2 * axis + 1] / p->parts[k].weight - 3;
            /* Two point masses would meet at half the skewness. */
            cut found = {k, axis, skew / 2,
                         p->parts[k].weight * (4 * skew * skew + excess * excess)};
            for (size_t rank = 0; rank < SPLITS_TRIED; rank++) {
                if (found.nonnormality > best[rank].nonnormality) {
                    cut displaced = best[rank];
                    best[rank] = found;
                    found = displaced;
                }
            }
        }
    }
}

static bool try_split(const em_workspace *f, const partition *p, cut plane, double gain,
                      partition *finer)
{
    size_t n = f->data->count;
    finer->count = p->count + 1;
    memcpy(finer->masses, p->masses, p->count * n * sizeof *p->masses);
    for (size_t i = 0; i < n; i++) {
        bool beyond = compute_scores(f, &p->parts[plane.part], i)[plane.axis] > plane.threshold;
        finer->masses[p->count * n + i] = beyond ? p->masses[plane.part * n + i] : 0;
        finer->masses[plane.part * n + i] -= finer->masses[p->count * n + i];
    }
    return run_em(f, finer, p->fit + gain);
}

static partition partition_new(const weighted_points *data, size_t max_count, arena *memory)
{
    partition p = {.count = 1,
                   .parts = ARENA_NEW(memory, normal_cluster, max_count),
                   .masses = ARENA_NEW(memory, double, max_count * data->count)};
    for (size_t k = 0; p.parts && k < max_count; k++)
        p.parts[k] = cluster_new(data->dimension, memory);
    return p;
}

static em_workspace workspace_new(const weighted_points *data, arena *memory)
{
    return (em_workspace){data, ARENA_NEW(memory, double, 2 * data->dimension + 1)};
}

bool clusters_fit_one(const weighted_points *data, normal_cluster *overall, arena *memory)
{
    em_workspace f = workspace_new(data, memory);
    *overall = cluster_new(data->dimension, memory);
    return !memory->is_exhausted && estimate_cluster(&f, data->weights, overall);
}

size_t clusters_fit(const weighted_points *data, size_t max_count, normal_cluster *parts,
                    arena *memory)
{
    size_t d = data->dimension;
    em_workspace f = workspace_new(data, memory);
    partition current = partition_new(data, max_count, memory);
    partition finer = partition_new(data, max_count, memory);
    double *moments = ARENA_NEW(memory, double, 4 * d + 1);
    if (memory->is_exhausted)
        return 0;
    estimate_cluster(&f, data->weights, current.parts);
    assign_points(&f, &current);
    double parameters = (double)((d + 1) * (d + 2)) / 2;
    double needed = fmax(GAIN_PER_PARAMETER * parameters / data->ess, MIN_GAIN);
    for (bool improved = true; improved && current.count < max_count;) {
        cut cuts[SPLITS_TRIED] = {0};
        find_cuts(&f, &current, moments, cuts);
        improved = false;
        for (size_t i = 0; i < SPLITS_TRIED && cuts[i].nonnormality > 0 && !improved; i++)
            improved = try_split(&f, &current, cuts[i], needed, &finer);
        if (improved) {
            partition coarser = current;
            current = finer;
            finer = coarser;
        }
    }
    memcpy(parts, current.parts, current.count * sizeof *parts);
    return current.count;
}
