/* Opens several fits, and checks that their likelihoods are comparable. */
#include "api/fit_list.h"

#include <math.h>
#include <stdlib.h>

bool fit_list_open(skua_job *job, fit_list *list, skua_error *err)
{
    list->fits = calloc(list->count, sizeof *list->fits);
    if (!list->fits)
        return error_out_of_memory(err);
    for (size_t i = 0; i < list->count; i++)
        if (!fit_open(job, list->directories[i], &list->fits[i], err))
            return false;
    return true;
}

void fit_list_free(fit_list *list)
{
    for (size_t i = 0; list->fits && i < list->count; i++)
        fit_free(&list->fits[i]);
    free(list->fits);
    list->fits = NULL;
}

static size_t find_observed_row(const problem *p, size_t column, size_t row)
{
    while (row < p->plan->row_count &&
           isnan(p->plan->observations[row * p->model->column_count + column]))
        row++;
    return row;
}

/* Models may count time from different origins, so only the values and their order are compared. */
static bool has_same_values(const problem *a, size_t i, const problem *b, size_t j)
{
    for (size_t r = 0, s = 0;; r++, s++) {
        r = find_observed_row(a, i, r);
        s = find_observed_row(b, j, s);
        if (r == a->plan->row_count || s == b->plan->row_count)
            return r == a->plan->row_count && s == b->plan->row_count;
        if (a->plan->observations[r * a->model->column_count + i] !=
            b->plan->observations[s * b->model->column_count + j])
            return false;
    }
}

static size_t count_matching_columns(const problem *a, size_t column, const problem *in)
{
    size_t count = 0;
    for (size_t j = 0; in->plan && j < in->model->column_count; j++)
        count += has_same_values(a, column, in, j);
    return count;
}

/* Columns are matched by what they hold, whatever the models call them. */
static bool check_observations(const fit *other, const fit *f, skua_error *err)
{
    const problem *p = &f->problem;
    for (size_t i = 0; p->plan && i < p->model->column_count; i++)
        if (find_observed_row(p, i, 0) < p->plan->row_count &&
            count_matching_columns(p, i, p) != count_matching_columns(p, i, &other->problem))
            return error_set(
                err, SKUA_ERR_DATA,
                "%s and %s are fits to different observations, so DIC and the evidence "
                "cannot compare them: no column of the second holds the same values as "
                "`%s` of the first",
                store_get_path(f->store), store_get_path(other->store), p->model->columns[i].name);
    return true;
}

bool fit_list_check_comparable(const fit_list *list, skua_error *err)
{
    for (size_t i = 1; i < list->count; i++)
        if (!check_observations(&list->fits[i], list->fits, err) ||
            !check_observations(list->fits, &list->fits[i], err))
            return false;
    return true;
}

/* SIZE_MAX if a `logdensity` leaves it unknown. */
static size_t count_discrete_columns(const ir_model *model)
{
    size_t count = 0;
    for (const ir_column *c = model->column_uses; c < model->column_uses + model->column_count;
         c++) {
        if (c->observed && !c->simulated)
            return SIZE_MAX;
        count += c->is_count;
    }
    return count;
}

void fit_list_add_scale_warning(const fit_list *list, skua_result *c)
{
    for (size_t i = 1; i < list->count; i++) {
        const ir_model *first = list->fits[0].problem.model, *other = list->fits[i].problem.model;
        size_t a = count_discrete_columns(first), b = count_discrete_columns(other);
        if (a != b && a != SIZE_MAX && b != SIZE_MAX)
            result_warn(
                c, "likelihood-scale", false,
                "%s and %s differ in which columns have a count distribution; a density stands "
                "in for a probability only where counts are large",
                list->directories[0], list->directories[i]);
        if (first->extra_loglik || other->extra_loglik)
            result_warn(c, "likelihood-scale", false,
                        "%s and %s are comparable only if their top-level `logdensity` terms are "
                        "of the same data",
                        list->directories[0], list->directories[i]);
    }
}
