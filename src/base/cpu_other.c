/* A CPU for which Yoke has no kernels of its own. */
#include "base/cpu.h"

unsigned yoke_cpu_detect(void) {
    return 0;
}

/* Denormals are slow on Intel's processors; others are left in their own mode. */
uint64_t yoke_cpu_flush_denormals(void) {
    return 0;
}

void yoke_cpu_restore_mode(uint64_t mode) {
    (void)mode;
}
