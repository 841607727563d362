/* As much of a LAPACK with 64-bit integers as it takes to recognise one. */
#include <yoke/context.h>

YOKE_API void ilaver_(int64_t *major, int64_t *minor, int64_t *patch);

void ilaver_(int64_t *major, int64_t *minor, int64_t *patch) {
    *major = 3;
    *minor = 11;
    *patch = 0;
}
