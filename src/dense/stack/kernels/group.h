/* A group of systems in a worker's scratch memory. */
#ifndef YOKE_DENSE_STACK_GROUP_H
#define YOKE_DENSE_STACK_GROUP_H

#include "base/numbers.h"
#include "dense/stack/lanes.h"
#include "entry.h"

enum {
    PANEL = 4 / PARTS,           /* columns that are eliminated together */
    TILE = VECTOR_REGISTERS / 8, /* columns that are updated together */
    RIDERS = 2,                  /* the first right-hand side and the probe */
};

/* Memory that the next group will read. */
typedef struct {
    const char *next, *end;
} forecast;

typedef struct {
    int64_t n;
    entry *a; /* as it was stored, without gaps */
    int64_t a_down, a_across;
    vector *scales; /* of its rows */
    /* The factors of the scaled matrix, by rows, with the reciprocals of U's diagonal. The riders
     * are its columns n and n + 1. */
    entry *lu;
    int64_t leading;
    vector *pivots; /* the row that step k exchanged with row k */
    entry *b, *r, *step;
    vector *weights, *sizes;
    entry *answers; /* a column after another */
    forecast ahead;
} group;

INLINE void fetch_line(forecast *ahead) {
    if (ahead->next < ahead->end)
        __builtin_prefetch(ahead->next, 0, 2);
    ahead->next += YOKE_GRANULE_BYTES;
}

#endif
