/* Averages each row's ESS and log-likelihood over repeated runs, and ranks the rows. */
#include "filter/row_blame.h"

#include <math.h>
#include <stdlib.h>

#include "filter/core/row_text.h"
#include "numeric/sample.h"

enum { MAX_CELLS_SHOWN = 4 };

static const struct row_blame_config {
    double uneven_fraction, max_ess_ratio;
} CONFIG = {
    /* the ESS, as a fraction of the particles, under which weights are uneven */
    .uneven_fraction = 0.25,
    /* A row adds about 1 / ESS to the variance, so one with this many times the minimum is minor.
     */
    .max_ess_ratio = 5,
};

static int compare_rows(double first, double second, const blamed_row *a, const blamed_row *b)
{
    return first != second ? (first > second) - (first < second)
                           : (a->row > b->row) - (a->row < b->row);
}

static int compare_by_ess(const void *first, const void *second)
{
    const blamed_row *a = first, *b = second;
    return compare_rows(a->ess, b->ess, a, b);
}

static int compare_by_loglik(const void *first, const void *second)
{
    const blamed_row *a = first, *b = second;
    return compare_rows(a->loglik, b->loglik, a, b);
}

/* `rows` holds sums of 1 / ESS and the log-likelihood over `visits` runs, and is overwritten. */
static void select_rows(const plan *data, blamed_row *rows, const double *visits, row_blame *blame)
{
    size_t count = 0;
    for (size_t row = 0; row < data->row_count; row++) {
        if (visits[row] == 0 || (!data->rows[row].observes && rows[row].loglik > -INFINITY))
            continue;
        rows[count] =
            (blamed_row){row, visits[row] / rows[row].ess, rows[row].loglik / visits[row]};
        blame->min_ess = fmin(blame->min_ess, rows[count++].ess);
    }
    double max_ess = fmin(CONFIG.uneven_fraction * (double)blame->particles,
                          CONFIG.max_ess_ratio * blame->min_ess);
    bool is_uneven = blame->min_ess <= max_ess;
    qsort(rows, count, sizeof *rows, is_uneven ? compare_by_ess : compare_by_loglik);
    for (size_t i = 0; i < count && i < ROW_BLAME_MAX_ROWS; i++)
        if (!is_uneven || rows[i].ess <= max_ess)
            blame->rows[blame->row_count++] = rows[i];
}

bool row_blame_find(const ssm *s, filter *f, const likelihood_request *request, size_t run_count,
                    row_blame *blame, skua_error *err)
{
    size_t row_count = s->plan->row_count;
    *blame = (row_blame){.particles = request->settings.particles, .min_ess = INFINITY};
    blamed_row *rows = calloc(row_count + 1, sizeof *rows);
    double *visits = calloc(3 * row_count + run_count + 1, sizeof *visits);
    bool ok = (rows && visits) || error_out_of_memory(err);
    for (size_t run = 0; ok && run < run_count; run++) {
        filter_details details = {.row_loglik = visits + row_count,
                                  .row_ess = visits + 2 * row_count};
        likelihood_request repeat = *request;
        repeat.key = sk_key_child(request->key, BLAME_PURPOSE, run);
        likelihood_estimate estimate;
        ok = filter_run(f, &repeat, &estimate, &details, err);
        visits[3 * row_count + run] = estimate.loglik;
        for (size_t row = 0; ok && row < row_count && !isnan(details.row_loglik[row]); row++) {
            rows[row].ess += 1 / details.row_ess[row];
            rows[row].loglik += details.row_loglik[row];
            visits[row]++;
        }
    }
    if (ok) {
        sample_estimate total = sample_log_mean_exp(visits + 3 * row_count, run_count);
        blame->loglik = total.value;
        blame->loglik_error = total.se;
        blame->loglik_sd = sample_compute_moments(visits + 3 * row_count, run_count).sd;
        select_rows(s->plan, rows, visits, blame);
    }
    free(rows);
    free(visits);
    return ok;
}

static void describe_cells(const ssm *s, size_t row, text *out)
{
    size_t columns = s->model->column_count, shown = 0;
    for (size_t column = 0; column < columns && shown <= MAX_CELLS_SHOWN; column++) {
        double value = s->plan->observations[row * columns + column];
        if (isnan(value))
            continue;
        text_printf(out, shown ? ", " : ": ");
        if (shown++ < MAX_CELLS_SHOWN)
            text_printf(out, "`%s` is %.10g", s->model->columns[column].name, value);
        else
            text_printf(out, "...");
    }
}

void row_blame_describe(const ssm *s, const row_blame *blame, text *out)
{
    if (blame->row_count)
        text_printf(out, "The rows that fit worst are:");
    for (const blamed_row *r = blame->rows; r < blame->rows + blame->row_count; r++) {
        describe_data_row(s, r->row, "\n ", out);
        describe_cells(s, r->row, out);
        text_printf(out, "; log-likelihood %.1f", r->loglik);
        if (!isnan(r->ess))
            text_printf(out, ", %.1f effective particles of %zu", r->ess, blame->particles);
    }
}
