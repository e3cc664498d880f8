/* resume_estimator DIRECTORY ESS: extends a fit of the example's estimator, and prints its JSON. */
int run_example(void);
#define main run_example
#include "../../examples/c/own_likelihood.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

int main(int argc, char **argv)
{
    int germinated[TRAYS] = {12, 17, 8, 14, 15, 5, 18, 11, 13, 9};
    skua_error err = {.message = "usage: resume_estimator DIRECTORY ESS"};
    skua_result *resumed = NULL;
    skua_job *job = argc == 3 ? skua_job_new(&err) : NULL;
    if (job && skua_job_set(job, "ess", argv[2], &err) && skua_job_set(job, "threads", "1", &err)) {
        skua_job_use_estimator(job, &(skua_estimator){.context = germinated, .loglik = estimate});
        resumed = skua_resume(job, argv[1], &err);
    }
    int status = resumed ? EXIT_SUCCESS : EXIT_FAILURE;
    puts(resumed ? skua_result_json(resumed) : err.message);
    skua_result_free(resumed);
    skua_job_free(job);
    return status;
}
