/* Limits from /proc/meminfo and from cgroups of version 1 and 2. A limit on any ancestor of the
 * process's group binds it, so each is read from the group up to the root. */
#include "base/quota.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The integer that is field number `field` after key, on the first line that starts with key.
 * NAN if there is none, as for "max". */
static double read_number(const char *folder, const char *name, const char *key, int field) {
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "%s/%s", folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return NAN;
    double value = NAN;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *next = line + strlen(key);
        for (int i = 0; i <= field; i++) {
            const char *start = next;
            long long number = strtoll(start, &next, 10);
            value = next == start || number < 0 ? NAN : (double)number;
        }
        break;
    }
    fclose(file);
    return value;
}

/* Cached file pages count as used, but the kernel gives them up on demand. */
static double memory_left(const char *group, bool version_2) {
    double limit = read_number(group, version_2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
    if (isnan(limit))
        return NAN;
    double used = read_number(group, "memory.stat", version_2 ? "anon " : "total_rss ", 0);
    return isnan(used) ? limit : fmax(limit - used, 0);
}

static double cores_allowed(const char *group, bool version_2) {
    if (version_2)
        return read_number(group, "cpu.max", "", 0) / read_number(group, "cpu.max", "", 1);
    return read_number(group, "cpu.cfs_quota_us", "", 0) /
           read_number(group, "cpu.cfs_period_us", "", 0);
}

static bool lists(char *controllers, const char *controller) {
    for (const char *name = strsep(&controllers, ","); name; name = strsep(&controllers, ","))
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

static double tightest(const char *root, const char *controller,
                       double (*limit_of)(const char *group, bool version_2)) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    double least = INFINITY;
    if (!file)
        return least;
    /* Each line is hierarchy:controllers:path, with no controllers in version 2. */
    while (fgets(line, sizeof line, file)) {
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        bool version_2 = controllers[0] == '\0';
        if (!version_2 && !lists(controllers, controller))
            continue;
        for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
            *end = '\0';
            char group[PATH_MAX];
            snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root,
                     version_2 ? "" : controller, path);
            least = fmin(least, limit_of(group, version_2));
        }
    }
    fclose(file);
    return least;
}

double yoke_memory_available(const char *root) {
    double machine = 1024 * read_number(root, "proc/meminfo", "MemAvailable:", 0);
    return fmin(machine, tightest(root, "memory", memory_left));
}

double yoke_cpu_quota(const char *root) {
    return tightest(root, "cpu", cores_allowed);
}
