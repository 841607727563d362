/* The sum, over pairs of doubles, of the folded 128-bit product of the two, each mixed with a key
 * that depends on its place. Unlike a checksum it sees two signs change, or two rows swap; and a
 * sum can be shared among the workers. It guards against accidents, not against an opponent. */
#include "fingerprint.h"

#include <stdatomic.h>
#include <string.h>

#include <yoke/task.h>

/* The fractions of the golden ratio and of the square root of 3. */
#define KEY_STEP 0x9e3779b97f4a7c15u
#define SECOND_KEY 0xbb67ae8584caa73bu
#define DOUBLES_IN_A_PIECE 65536

typedef struct {
    const double *data;
    int64_t length; /* of a row or column, whichever is contiguous, in doubles */
    int64_t step;
    _Atomic uint64_t sum;
} lines;

static uint64_t bits_of(const double *value) {
    uint64_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    return bits;
}

static uint64_t mix(uint64_t first, uint64_t second, uint64_t key) {
    const __uint128_t product = (__uint128_t)(first ^ key) * (second + key + SECOND_KEY);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static yoke_status hash_lines(yoke_worker *worker, int64_t begin, int64_t end, void *argument) {
    (void)worker;
    lines *all = argument;
    const int64_t length = all->length;
    uint64_t sum = 0;
    for (int64_t line = begin; line < end; line++) {
        const double *entries = all->data + line * all->step;
        uint64_t key = (uint64_t)(line * length + 1) * KEY_STEP;
#pragma GCC unroll 4
        for (int64_t i = 0; i < length / 2; i++, key += KEY_STEP)
            sum += mix(bits_of(entries + 2 * i), bits_of(entries + 2 * i + 1), key);
        if (length % 2)
            sum += mix(bits_of(entries + length - 1), 0, key);
    }
    atomic_fetch_add(&all->sum, sum);
    return YOKE_OK;
}

yoke_status fingerprint(yoke_context *context, yoke_matrix matrix, uint64_t *out) {
    const bool by_rows = matrix.order == YOKE_ROW_MAJOR;
    const int parts = yoke_parts(matrix.field);
    lines all = {.data = matrix.data,
                 .length = parts * (by_rows ? matrix.columns : matrix.rows),
                 .step = parts * matrix.leading};
    const yoke_status status = yoke_parallel_for(
        yoke_context_worker(context), "fingerprint", by_rows ? matrix.rows : matrix.columns,
        DOUBLES_IN_A_PIECE / (all.length + 1) + 1, hash_lines, &all);
    *out = all.sum;
    return status;
}
