/* The likelihood of a model with one continuous state, by the filter's recursion on a grid. */
#pragma once

#include <gsl/gsl_randist.h>

#include "fixture.h"

/* x starts as normal(start_mean, start_sd) and moves to normal(mean(x), sd) between rows. */
typedef struct {
    double start_mean, start_sd, sd;
    double (*mean)(double x);
    double (*density)(double y, double x);
    double lower, upper; /* of the grid */
} scalar_model;

static inline double integrate_loglik(const scalar_model *m, const double *y, size_t rows)
{
    enum { POINTS = 600 };
    double width = (m->upper - m->lower) / POINTS, loglik = 0;
    double x[POINTS], mass[POINTS], mean[POINTS];
    for (int i = 0; i < POINTS; i++) {
        x[i] = m->lower + (i + 0.5) * width;
        mean[i] = m->mean(x[i]);
        mass[i] = width * gsl_ran_gaussian_pdf(x[i] - m->start_mean, m->start_sd);
    }
    for (size_t row = 0; row < rows; row++) {
        double total = 0, next[POINTS] = {0};
        for (int i = 0; i < POINTS; i++) {
            mass[i] *= isnan(y[row]) ? 1 : m->density(y[row], x[i]);
            total += mass[i];
        }
        loglik += log(total);
        for (int i = 0; i < POINTS; i++)
            for (int j = 0; j < POINTS; j++)
                next[j] += mass[i] / total * width * gsl_ran_gaussian_pdf(x[j] - mean[i], m->sd);
        memcpy(mass, next, sizeof mass);
    }
    return loglik;
}

/* The model on the column `y` at times 1, 2, ... */
static inline test_problem create_problem_from_values(const char *model, const double *y,
                                                      size_t rows)
{
    text csv = {0};
    text_printf(&csv, "time,y\n");
    for (size_t row = 0; row < rows; row++)
        text_printf(&csv, "%zu,%.17g\n", row + 1, y[row]);
    test_problem p = create_problem((problem_text){.model = model, .data = csv.chars});
    text_free(&csv);
    return p;
}
