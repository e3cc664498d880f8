/* Jobs from text, for tests of the public interface. */
#pragma once

#include "scratch.h"

static skua_error err;

/* y is normal(a + k, sqrt(2)) at each row, independently. */
#define LEVEL_MODEL                                                                                \
    "const k = 0\nparam a ~ normal(0, 1)\n"                                                        \
    "initial { x ~ normal(a + k, 1) }\nstep { x ~ normal(a + k, 1) }\n"                            \
    "observe { y ~ normal(x, 1) }\n"
#define LEVEL_DATA "time,y\n1,0.5\n2,1.5\n"

static inline void set_input(skua_job *job, skua_input which, const char *chars)
{
    assert_true(skua_job_input(job, which, "level", chars, strlen(chars), &err));
}

/* Sets "name=value name=value ...", after the defaults. */
static inline void set_options(skua_job *job, const char *list)
{
    char copy[256], *rest = copy;
    snprintf(copy, sizeof copy, "%s", list);
    skua_job_reset(job);
    for (char *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        if (!skua_job_set(job, name, value, &err))
            fail_msg("%s", err.message);
    }
}

static inline skua_job *create_level_job(void)
{
    skua_job *job = skua_job_new(&err);
    set_input(job, SKUA_INPUT_MODEL, LEVEL_MODEL);
    set_input(job, SKUA_INPUT_DATA, LEVEL_DATA);
    return job;
}

static inline skua_result *require_result(skua_result *result)
{
    if (!result)
        fail_msg("%s", err.message);
    return result;
}

static inline void assert_same_file(const char *path, const char *other)
{
    char *expected = read_file_text(other), *found = read_file_text(path);
    if (strcmp(expected, found) != 0)
        fail_msg("%s differs from %s", path, other);
    free(expected);
    free(found);
}
