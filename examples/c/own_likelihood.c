/* Runs skua's sampler on a likelihood estimator of our own.
 *
 * Seeds germinate in each of ten trays with a chance that varies from tray to tray. A tray's
 * likelihood is an integral over its effect, which a Monte Carlo average of draws estimates without
 * bias. The counts are made up.
 *
 *     cc own_likelihood.c $(pkg-config --cflags --libs skua) -lm && ./a.out */
#include <math.h>
#include <skua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRAYS = 10, SEEDS = 20 };

static const char priors[] = "param mu ~ normal(0, 2)\n"
                             "param sigma ~ exponential(1)\n";

static double draw_normal(unsigned short stream[3])
{
    double radius = sqrt(-2 * log(1 - erand48(stream)));
    return radius * cos(2 * M_PI * erand48(stream));
}

static bool estimate(void *context, const double *parameters, size_t particles, uint64_t seed,
                     double *loglik)
{
    const int *germinated = context;
    double mu = parameters[0], sigma = parameters[1];
    unsigned short stream[3];
    memcpy(stream, &seed, sizeof stream);
    *loglik = 0;
    for (int tray = 0; tray < TRAYS; tray++) {
        double total = 0;
        for (size_t i = 0; i < particles; i++) {
            double chance = 1 / (1 + exp(-mu - sigma * draw_normal(stream)));
            total += pow(chance, germinated[tray]) * pow(1 - chance, SEEDS - germinated[tray]);
        }
        *loglik += log(total / (double)particles);
    }
    return true;
}

int main(void)
{
    int germinated[TRAYS] = {12, 17, 8, 14, 15, 5, 18, 11, 13, 9};
    skua_error err;
    skua_result *fit = NULL;
    skua_job *job = skua_job_new(&err);
    if (job && skua_job_input(job, SKUA_INPUT_MODEL, "trays", priors, strlen(priors), &err) &&
        skua_job_set(job, "seed", "1", &err) && skua_job_set(job, "force", NULL, &err)) {
        skua_job_use_estimator(job, &(skua_estimator){.context = germinated, .loglik = estimate});
        fit = skua_fit(job, "trays-fit", &err);
    }
    puts(fit ? skua_result_text(fit) : err.message);
    for (size_t i = 0; fit && skua_result_warning(fit, i); i++)
        printf("warning: %s\n", skua_result_warning(fit, i));
    bool trusted = fit && skua_result_trusted(fit);
    skua_result_free(fit);
    skua_job_free(job);
    return trusted ? EXIT_SUCCESS : EXIT_FAILURE;
}
