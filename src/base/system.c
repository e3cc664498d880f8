/* Linux reports container and Slurm limits through control groups. Elsewhere their files are
 * absent, which reads as no limit. */
#include "base/system.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

#ifdef __APPLE__
double lgamma_r(double x, int *sign); /* <math.h> declares it only under _REENTRANT */
#endif

enum { MAX_PATH_BYTES = 4096 };

/* Returns field `index` of the file's first line: 0 if it is absent or "max". */
static double read_cgroup_field(const char *directory, const char *name, int index)
{
    char path[2 * MAX_PATH_BYTES], line[128];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    double value = 0;
    char *cursor = fgets(line, sizeof line, file);
    for (int i = 0; cursor && i <= index; i++)
        value = strtod(cursor, &cursor);
    fclose(file);
    return value;
}

/* Returns one group's limit. A value that is not positive and finite means no limit. */
typedef double cgroup_limit_reader(const char *directory, bool is_version_2);

static double read_memory_limit(const char *directory, bool is_version_2)
{
    return read_cgroup_field(directory, is_version_2 ? "memory.max" : "memory.limit_in_bytes", 0);
}

static double read_cpu_quota(const char *directory, bool is_version_2)
{
    double quota = read_cgroup_field(directory, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    double period = is_version_2 ? read_cgroup_field(directory, "cpu.max", 1)
                                 : read_cgroup_field(directory, "cpu.cfs_period_us", 0);
    return period > 0 ? quota / period : 0;
}

static bool has_controller(char *controllers, const char *name)
{
    while (controllers)
        if (!strcmp(strsep(&controllers, ","), name))
            return true;
    return false;
}

/* The minimum over the process's group and its ancestors, all of whose limits apply. */
static double find_cgroup_limit(const char *controller, cgroup_limit_reader *read_limit)
{
    double min_limit = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return min_limit;
    /* Each line is ID:CONTROLLERS:GROUP, with no controllers in version 2. */
    for (char line[MAX_PATH_BYTES]; fgets(line, sizeof line, groups);) {
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        bool is_version_2 = !*controllers;
        if (!is_version_2 && !has_controller(controllers, controller))
            continue;
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            char directory[MAX_PATH_BYTES + 64];
            *end = '\0';
            snprintf(directory, sizeof directory, "/sys/fs/cgroup/%s%s",
                     is_version_2 ? "" : controller, group);
            double limit = read_limit(directory, is_version_2);
            if (limit > 0)
                min_limit = fmin(min_limit, limit);
        }
    }
    fclose(groups);
    return min_limit;
}

size_t system_get_online_cpu_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (size_t)count : 1;
}

size_t system_get_available_cpu_count(void)
{
    size_t count = system_get_online_cpu_count();
#ifdef __linux__
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) == 0)
        count = (size_t)CPU_COUNT(&affinity);
#endif
    return (size_t)fmin((double)count, ceil(find_cgroup_limit("cpu", read_cpu_quota)));
}

double system_get_memory_limit(void)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (!getrlimit(RLIMIT_AS, &address_space))
        limit = fmin(limit, (double)address_space.rlim_cur);
    return fmin(limit, find_cgroup_limit("memory", read_memory_limit));
}

bool system_read_entropy(void *bytes, size_t size)
{
    return !getentropy(bytes, size);
}

cpu_identity system_get_cpu_identity(void)
{
    cpu_identity identity;
#if defined(__x86_64__)
    unsigned model[4] = {0}, features[4] = {0};
    __get_cpuid(1, &model[0], &model[1], &model[2], &model[3]);
    __get_cpuid_count(7, 0, &features[0], &features[1], &features[2], &features[3]);
    /* model[1] is omitted: it contains the current core's ID. */
    snprintf(identity.chars, sizeof identity.chars, "%x %x %x %x %x %x", model[0], model[2],
             model[3], features[1], features[2], features[3]);
#elif defined(__linux__)
    snprintf(identity.chars, sizeof identity.chars, "%lx %lx", getauxval(AT_HWCAP),
             getauxval(AT_HWCAP2));
#else
    snprintf(identity.chars, sizeof identity.chars, "%lx", gethostid());
#endif
    return identity;
}

double system_compute_lgamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}
