/* A lattice in the prior's coordinates is flood-filled from the modes, until the density is
 * negligible. So it finds its own range, and follows a ridge without filling the box around it. On
 * a smooth density the error of such a sum falls exponentially with the spacing. */
#include "analysis/grid.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/modes.h"

enum { AXES = GRID_MAX_DIMENSION, INDEX_BITS = 21, ORIGIN = 1 << (INDEX_BITS - 1), BATCH = 1024 };

static const struct grid_config {
    double initial_spacing, extra_log_drop, finite_difference_step;
} CONFIG = {
    .initial_spacing = 0.5,         /* conditional sds at the narrowest mode */
    .extra_log_drop = 4,            /* log units of density covered beyond -2 log(tolerance) */
    .finite_difference_step = 1e-3, /* as a fraction of the spacing */
};

/* A cell's index along each axis, packed, and never 0. */
typedef uint64_t cell_id;

typedef struct {
    cell_id id;
    double log_density;
    bool edge, is_unknown;
} grid_cell;

typedef struct {
    const target *target;
    point_evaluator evaluator;
    size_t dimension, value_count, max_cells;
    double origin[AXES], spacing[AXES], max_log_drop;
    grid_cell *cells; /* in the order found, which is the queue */
    size_t count, capacity;
    cell_id *seen; /* open addressing, with twice the capacity */
    double max_log_density;
    bool is_full, failed;
    double *values; /* scratch */
} lattice;

static int64_t get_cell_index(cell_id id, size_t axis)
{
    return (int64_t)(id >> (axis * INDEX_BITS) & ((1U << INDEX_BITS) - 1)) - ORIGIN;
}

static void get_cell_point(const lattice *l, cell_id id, double *point)
{
    for (size_t j = 0; j < l->dimension; j++)
        point[j] = l->origin[j] + (double)get_cell_index(id, j) * l->spacing[j];
}

static cell_id *find_seen_slot(const lattice *l, cell_id id)
{
    size_t mask = 2 * l->capacity - 1, at = (id * UINT64_C(0x9E3779B97F4A7C15) >> 40) & mask;
    while (l->seen[at] && l->seen[at] != id)
        at = (at + 1) & mask;
    return &l->seen[at];
}

static bool lattice_grow(lattice *l)
{
    size_t capacity = l->capacity ? 2 * l->capacity : BATCH;
    grid_cell *cells = realloc(l->cells, capacity * sizeof *cells);
    l->cells = cells ? cells : l->cells;
    free(l->seen);
    l->seen = calloc(2 * capacity, sizeof *l->seen);
    l->failed = !cells || !l->seen;
    l->capacity = capacity;
    for (size_t i = 0; !l->failed && i < l->count; i++)
        *find_seen_slot(l, l->cells[i].id) = l->cells[i].id;
    return !l->failed;
}

/* Queues a cell unless it is known. False if the lattice is full. */
static bool lattice_add(lattice *l, const int64_t *index)
{
    assert(l->dimension <= AXES);
    cell_id id = 0;
    for (size_t j = 0; j < l->dimension; j++) {
        if (llabs(index[j]) >= ORIGIN) {
            l->is_full = true;
            return false;
        }
        id |= (cell_id)(index[j] + ORIGIN) << (j * INDEX_BITS);
    }
    if (l->failed || (l->count == l->capacity && !lattice_grow(l)))
        return false;
    cell_id *slot = find_seen_slot(l, id);
    if (*slot)
        return true;
    if (l->count == l->max_cells) {
        l->is_full = true;
        return false;
    }
    *slot = id;
    l->cells[l->count++] = (grid_cell){.id = id};
    return true;
}

static bool add_neighbors(lattice *l, cell_id id)
{
    bool are_all_added = true;
    for (size_t k = 0; k < 2 * l->dimension; k++) {
        int64_t index[AXES];
        for (size_t j = 0; j < AXES; j++)
            index[j] = get_cell_index(id, j);
        index[k / 2] += k % 2 ? 1 : -1;
        are_all_added &= lattice_add(l, index);
    }
    return are_all_added;
}

static bool fill_lattice(lattice *l, const grid_modes *from, skua_error *err)
{
    l->count = l->capacity = 0;
    l->max_log_density = -INFINITY;
    for (size_t m = 0; m < from->count; m++) {
        int64_t index[AXES] = {0};
        for (size_t j = 0; j < l->dimension; j++)
            index[j] = llround((from->point[m][j] - l->origin[j]) / l->spacing[j]);
        lattice_add(l, index);
    }
    for (size_t done = 0, count; done < l->count; done += count) {
        const population *trials = &l->evaluator.trials;
        count = l->count - done < BATCH ? l->count - done : BATCH;
        for (size_t i = 0; i < count; i++)
            get_cell_point(l, l->cells[done + i].id, get_member(trials, i)->coordinates);
        if (!modes_evaluate_trials(&l->evaluator, count, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            double log_density = get_log_target(get_member(trials, i));
            l->max_log_density = fmax(l->max_log_density, log_density);
            bool is_interior = log_density > l->max_log_density - l->max_log_drop &&
                               add_neighbors(l, l->cells[done + i].id);
            l->cells[done + i].log_density = log_density;
            l->cells[done + i].edge = !is_interior;
            l->cells[done + i].is_unknown = get_member(trials, i)->unknown_weight > 0;
        }
    }
    return !l->failed || error_out_of_memory(err);
}

/* The cell's weight, with its values filled in unless that is 0. */
static double evaluate_cell(const lattice *l, const grid_cell *c)
{
    double weight = exp(c->log_density - l->max_log_density);
    if (weight > 0) {
        double point[AXES];
        get_cell_point(l, c->id, point);
        prior_at_point(l->target->prior, point, l->values);
    }
    return weight;
}

/* Sums over the cells. Values are taken as offsets from those at the origin. */
typedef struct {
    double mass, edge, *first, *second, products[AXES][AXES];
    double coarse_mass[1 << AXES], coarse_first[1 << AXES][AXES]; /* by the parity of the indices */
} cell_sums;

static void sum_cells(const lattice *l, const double *center, cell_sums *s)
{
    for (const grid_cell *c = l->cells; c < l->cells + l->count; c++) {
        double offset[AXES];
        double weight = evaluate_cell(l, c);
        if (weight == 0)
            continue;
        size_t parity = 0;
        for (size_t j = 0; j < l->dimension; j++) {
            size_t slot = prior_slot(l->target->prior, j);
            offset[j] = l->values[slot] - center[slot];
            parity |= (size_t)(get_cell_index(c->id, j) & 1) << j;
        }
        s->mass += weight;
        s->edge += c->edge ? weight : 0;
        s->coarse_mass[parity] += weight;
        for (size_t j = 0; j < l->dimension; j++) {
            s->coarse_first[parity][j] += weight * offset[j];
            for (size_t k = 0; k < l->dimension; k++)
                s->products[j][k] += weight * offset[j] * offset[k];
        }
        for (size_t v = 0; v < l->value_count; v++) {
            s->first[v] += weight * (l->values[v] - center[v]);
            s->second[v] += weight * (l->values[v] - center[v]) * (l->values[v] - center[v]);
        }
    }
}

static bool summarize_lattice(const lattice *l, grid *g, skua_error *err)
{
    const prior *pr = l->target->prior;
    double *mean = ARENA_NEW(&g->memory, double, 4 * l->value_count);
    if (!mean)
        return error_out_of_memory(err);
    double *sd = mean + l->value_count;
    cell_sums s = {.first = sd + l->value_count, .second = sd + 2 * l->value_count};
    prior_at_point(pr, l->origin, mean);
    sum_cells(l, mean, &s);
    for (size_t v = 0; v < l->value_count; v++) {
        s.first[v] /= s.mass;
        mean[v] += s.first[v];
        sd[v] = sqrt(s.second[v] / s.mass - s.first[v] * s.first[v]);
    }
    g->mean = mean;
    g->sd = sd;
    g->cells = l->count;
    g->edge_mass = s.edge / s.mass;
    g->log_evidence = l->max_log_density + log(s.mass);
    g->error = 0;
    size_t parities = (size_t)1 << l->dimension;
    for (size_t j = 0; j < l->dimension; j++) {
        size_t a = prior_slot(pr, j);
        g->log_evidence += log(l->spacing[j]);
        for (size_t k = 0; k < l->dimension; k++) {
            size_t b = prior_slot(pr, k);
            double covariance = s.products[j][k] / s.mass - s.first[a] * s.first[b];
            g->correlation[j][k] = j == k ? 1 : covariance / (sd[a] * sd[b]);
        }
        for (size_t parity = 0; parity < parities; parity++) {
            double shift = (s.coarse_first[parity][j] / s.coarse_mass[parity] - s.first[a]) / sd[a];
            double growth = log(s.coarse_mass[parity] * (double)parities / s.mass);
            g->error = fmax(g->error, fmax(fabs(shift), fabs(growth)));
        }
    }
    return true;
}

static bool find_marginal(const lattice *l, size_t axis, grid *g, skua_error *err)
{
    int64_t low = 0, high = 0;
    for (size_t i = 0; i < l->count; i++) {
        int64_t index = get_cell_index(l->cells[i].id, axis);
        low = index < low ? index : low;
        high = index > high ? index : high;
    }
    size_t count = (size_t)(high - low + 1), slot = prior_slot(l->target->prior, axis);
    double *at = ARENA_NEW(&g->memory, double, 2 * count), total = 0;
    if (!at)
        return error_out_of_memory(err);
    double *density = at + count;
    for (const grid_cell *c = l->cells; c < l->cells + l->count; c++) {
        double weight = evaluate_cell(l, c);
        size_t i = (size_t)(get_cell_index(c->id, axis) - low);
        if (weight == 0)
            continue;
        if (density[i] > 0 && at[i] != l->values[slot])
            return true;
        at[i] = l->values[slot];
        density[i] += weight;
        total += weight;
    }
    size_t retained_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (density[i] == 0)
            continue;
        /* The derivative of the value by its coordinate, as a forward difference. */
        double point[AXES], step = CONFIG.finite_difference_step * l->spacing[axis];
        memcpy(point, l->origin, sizeof point);
        point[axis] += (double)((int64_t)i + low) * l->spacing[axis] + step;
        prior_at_point(l->target->prior, point, l->values);
        density[retained_count] =
            density[i] / total * CONFIG.finite_difference_step / fabs(l->values[slot] - at[i]);
        at[retained_count] = at[i];
        retained_count += isfinite(density[retained_count]) != 0;
    }
    g->marginals[axis] = (grid_marginal){retained_count, at, density};
    return true;
}

static int compare_cell_ids(const void *a, const void *b)
{
    cell_id first = ((const grid_cell *)a)->id, second = ((const grid_cell *)b)->id;
    return (first > second) - (first < second);
}

/* Fills `unknown_values` and `unknown_density`. It reorders the cells, so it comes last. */
static bool find_unknown_boundary(lattice *l, grid *g, skua_error *err)
{
    size_t unknown_count = 0;
    for (size_t i = 0; i < l->count; i++)
        unknown_count += l->cells[i].is_unknown;
    if (!unknown_count)
        return true;
    double *values = ARENA_NEW(&g->memory, double, l->value_count);
    if (!values)
        return error_out_of_memory(err);
    qsort(l->cells, l->count, sizeof *l->cells, compare_cell_ids);
    for (const grid_cell *c = l->cells; c < l->cells + l->count; c++) {
        for (size_t k = 0; c->is_unknown && k < 2 * l->dimension; k++) {
            cell_id stride = (cell_id)1 << (k / 2 * INDEX_BITS);
            grid_cell key = {.id = k % 2 ? c->id + stride : c->id - stride};
            const grid_cell *neighbor =
                bsearch(&key, l->cells, l->count, sizeof key, compare_cell_ids);
            if (!neighbor ||
                !(exp(neighbor->log_density - l->max_log_density) > g->unknown_density))
                continue;
            double point[AXES];
            get_cell_point(l, c->id, point);
            prior_at_point(l->target->prior, point, values);
            g->unknown_density = exp(neighbor->log_density - l->max_log_density);
            g->unknown_values = values;
        }
    }
    return true;
}

static bool refine_lattice(lattice *l, const grid_modes *found, double tolerance, grid *g,
                           skua_error *err)
{
    for (;;) {
        if (!fill_lattice(l, found, err) || !summarize_lattice(l, g, err))
            return false;
        g->accurate = !l->is_full && g->error <= tolerance && g->edge_mass <= tolerance;
        if (g->accurate || l->is_full || l->count << l->dimension > l->max_cells)
            return true;
        for (size_t j = 0; j < l->dimension; j++)
            l->spacing[j] /= 2;
    }
}

bool grid_integrate(const target *t, const grid_options *options, grid *g, skua_error *err)
{
    *g = (grid){0};
    lattice l = {.target = t,
                 .dimension = prior_dimension(t->prior),
                 .value_count = prior_value_count(t->prior),
                 .max_cells = options->max_cells,
                 .max_log_drop = CONFIG.extra_log_drop - 2 * log(options->tolerance)};
    arena memory = {0};
    point_evaluator_init(&l.evaluator, t, BATCH, &memory);
    l.values = ARENA_NEW(&memory, double, l.value_count);
    grid_modes found;
    bool ok = (!memory.is_exhausted || error_out_of_memory(err)) &&
              modes_find(&l.evaluator, options, l.max_log_drop, &found, err);
    for (size_t j = 0; ok && j < l.dimension; j++) {
        l.origin[j] = found.point[0][j];
        l.spacing[j] = found.scale[j] * CONFIG.initial_spacing;
    }
    ok = ok && refine_lattice(&l, &found, options->tolerance, g, err);
    for (size_t j = 0; ok && j < l.dimension; j++)
        ok = find_marginal(&l, j, g, err);
    ok = ok && find_unknown_boundary(&l, g, err);
    arena_free(&memory);
    free(l.seen);
    free(l.cells);
    if (!ok)
        grid_free(g);
    return ok;
}

void grid_free(grid *g)
{
    arena_free(&g->memory);
}
