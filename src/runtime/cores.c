#include "runtime/cores.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/quota.h"

#define TEXT_SIZE 128

yoke_cpu_mask yoke_own_mask(void) {
    yoke_cpu_mask mask = {0};
    if (sched_getaffinity(0, sizeof mask, mask.sets) == 0)
        return mask;
    for (long cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1; cpu >= 0; cpu--)
        CPU_SET_S((size_t)cpu, sizeof mask, mask.sets);
    return mask;
}

/* The start of a file that describes the CPUs, or "". */
static void read_text(const char *root, const char *name, char text[TEXT_SIZE]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/devices/system/cpu/%s", root, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, TEXT_SIZE - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* The list of a core's CPUs looks like "0,64" or "0-3". */
static void remove_siblings(const char *root, int cpu, yoke_cpu_mask *mask) {
    char name[64];
    char list[TEXT_SIZE];
    snprintf(name, sizeof name, "cpu%d/topology/thread_siblings_list", cpu);
    read_text(root, name, list);
    for (char *next = list; *next >= '0' && *next <= '9'; next += *next == ',') {
        unsigned long first = strtoul(next, &next, 10);
        unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (; first <= last && first < YOKE_MOST_CPUS; first++)
            CPU_CLR_S(first, sizeof *mask, mask->sets);
    }
}

int yoke_threads_for_mask(const char *root, yoke_cpu_mask mask) {
    /* A fraction of a core is of no use: the quota would stall every thread in turn. */
    double quota = floor(yoke_cpu_quota(root));
    char active[TEXT_SIZE];
    read_text(root, "smt/active", active);
    bool has_siblings = active[0] != '0';
    int cores = 0;
    for (int cpu = 0; cpu < YOKE_MOST_CPUS && cores < quota; cpu++) {
        if (!CPU_ISSET_S((size_t)cpu, sizeof mask, mask.sets))
            continue;
        cores++;
        if (has_siblings)
            remove_siblings(root, cpu, &mask);
    }
    return cores > 0 ? cores : 1;
}

int yoke_default_threads(void) {
    return yoke_threads_for_mask("", yoke_own_mask());
}
