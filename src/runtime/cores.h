/* How much of the machine the calling thread may use. This asks the kernel directly, because
 * loading hwloc takes milliseconds. */
#ifndef YOKE_RUNTIME_CORES_H
#define YOKE_RUNTIME_CORES_H

#include <sched.h>

/* As many as Linux can be built for. */
#define YOKE_MOST_CPUS 8192

typedef struct {
    cpu_set_t sets[YOKE_MOST_CPUS / CPU_SETSIZE];
} yoke_cpu_mask;

/* The CPUs that this thread may run on. */
yoke_cpu_mask yoke_own_mask(void);

/* Physical cores in this thread's mask, limited by the control groups' quota. At least 1. */
int yoke_default_threads(void);

/* The same for a given mask. root is as in base/quota.h. */
int yoke_threads_for_mask(const char *root, yoke_cpu_mask mask);

#endif
