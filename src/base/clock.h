/* A monotonic clock. */
#ifndef YOKE_BASE_CLOCK_H
#define YOKE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t yoke_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline double yoke_seconds_since(int64_t start_ns) {
    return (double)(yoke_clock_ns() - start_ns) * 1e-9;
}

#endif
