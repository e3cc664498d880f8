/* Fails each write, sync, rename and truncation of a fit in turn. The library is linked statically,
 * so these definitions take the place of the C library's. */
#include <dlfcn.h>
#include <errno.h>

#include "jobs.h"

static long calls, failing_from, failing_to;

static bool fails(void)
{
    calls++;
    if (calls < failing_from || calls > failing_to)
        return false;
    errno = ENOSPC;
    return true;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset)
{
    if (!fails())
        return REAL(pwrite)(descriptor, bytes, length, offset);
    /* A full disk takes a part. */
    REAL(pwrite)(descriptor, bytes, length / 2, offset);
    errno = ENOSPC;
    return -1;
}

int fflush(FILE *file)
{
    return file != stdout && file != stderr && fails() ? EOF : REAL(fflush)(file);
}

int fsync(__attribute__((unused)) int descriptor)
{
    return fails() ? -1 : 0;
}

int rename(const char *from, const char *to)
{
    return fails() ? -1 : REAL(rename)(from, to);
}

int ftruncate(int descriptor, off_t length)
{
    return fails() ? -1 : REAL(ftruncate)(descriptor, length);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static skua_result *fit_into(skua_job *job, const char *directory, const char *checkpoints)
{
    set_options(job,
                "proposal=ram warmup=4 iterations=8 chains=2 paths=4 no-report seed=1 threads=1");
    assert_true(skua_job_set(job, "checkpoint-every", checkpoints, &err));
    return skua_fit(job, directory, &err);
}

static void fail_each_call(long lasting)
{
    skua_job *job = create_level_job();
    skua_result_free(require_result(fit_into(job, "compiled", "1h")));
    calls = 0;
    skua_result_free(require_result(fit_into(job, "calm", "0")));
    long total = calls, noticed = 0;
    print_message("%ld calls\n", total);
    for (long call = 1; call <= total; call++) {
        calls = 0;
        failing_from = call;
        failing_to = call + lasting;
        skua_result *result = fit_into(job, "run", "0");
        failing_to = 0;
        if (!result) {
            noticed++;
            assert_int_equal(err.code, SKUA_ERR_SYSTEM);
            assert_contains(err.message, strerror(ENOSPC));
            set_options(job, "threads=1");
            result = require_result(file_exists("run/fit.json") ? skua_resume(job, "run", &err)
                                                                : fit_into(job, "run", "1h"));
        }
        skua_result_free(result);
        assert_same_file("run/chain-1.csv", "calm/chain-1.csv");
        assert_same_file("run/chain-2.csv", "calm/chain-2.csv");
        assert_same_file("run/summary.json", "calm/summary.json");
        assert_same_file("run/paths.csv", "calm/paths.csv");
        assert_false(remove_tree("run"));
    }
    /* Only the trimming of the two chain files as they are closed may fail unnoticed. */
    assert_true(total > 100);
    assert_int_equal(noticed, total - 2);
    skua_job_free(job);
}

TEST(one_failure_loses_nothing)
{
    fail_each_call(0);
}

TEST(a_disk_that_stays_full_loses_nothing)
{
    fail_each_call(1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(one_failure_loses_nothing),
        scratch_test(a_disk_that_stays_full_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
