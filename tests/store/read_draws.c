/* read_draws DIRECTORY: prints the first chain that skua_read returns, as CSV. */
#include <skua.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    skua_error err = {.message = "usage: read_draws DIRECTORY"};
    skua_job *job = argc == 2 ? skua_job_new(&err) : NULL;
    skua_result *fit = job ? skua_read(job, argv[1], &err) : NULL;
    skua_job_free(job);
    if (!fit) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    const skua_draws *draws = skua_result_draws(fit);
    for (size_t v = 0; v < draws->variables; v++)
        printf("\"%s\"%c", draws->names[v], v + 1 < draws->variables ? ',' : '\n');
    for (size_t i = 0; i < draws->iterations; i++)
        for (size_t v = 0; v < draws->variables; v++)
            printf("%.17g%c", draws->values[v * draws->chains * draws->iterations + i],
                   v + 1 < draws->variables ? ',' : '\n');
    skua_result_free(fit);
    return EXIT_SUCCESS;
}
