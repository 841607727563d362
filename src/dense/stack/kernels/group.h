/* A group of systems in a worker's scratch memory. */
#ifndef YOKE_DENSE_STACK_GROUP_H
#define YOKE_DENSE_STACK_GROUP_H

#include <math.h>

#include "base/numbers.h"
#include "dense/stack/lanes.h"
#include "entry.h"

enum {
    PANEL = 4 / PARTS,           /* columns that are eliminated together */
    ROWS = 4 / PARTS,            /* of the matrix that are summed together */
    TILE = VECTOR_REGISTERS / 8, /* columns that are updated together */
    RIDERS = 2,                  /* the first right-hand side and the probe */
};

/* Memory that the next group will read. */
typedef struct {
    const char *end;
    int64_t left; /* bytes */
    int64_t pace; /* bytes for each call of fetch_ahead() */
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
    vector growth;  /* |L^-1 probe|, by about which entries may have grown */
    entry *b, *r, *step;
    vector *biases, *weights, *sizes;
    entry *answers; /* a column after another */
    forecast ahead;
} group;

/* Rows are taken ROWS at a time. Past the end, the last one is taken again. */
INLINE int64_t row_in_turn(const group *g, int64_t first, int i) {
    return yoke_min(first + i, g->n - 1);
}

/* What the sums of a matrix's rows, and an answer's largest entry, must be. */
INLINE mask in_range(vector value) {
    return above(value, splat(0x1p-200)) & above(splat(0x1p200), value);
}

/* The power of two that brings a value in range between 1 and 2. */
INLINE vector inverse_power(vector value) {
    const vector_bits exponent = (vector_bits)value & (vector_bits)splat(INFINITY);
    return (vector)((vector_bits)splat(0x1p1023) - exponent);
}

INLINE void fetch_ahead(forecast *ahead) {
    if (ahead->left > 0)
        __builtin_prefetch(ahead->end - ahead->left);
    ahead->left -= ahead->pace;
}

#endif
