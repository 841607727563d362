/* Walk the pairs tile by tile, so that both triangles stay in the cache. */
#include "formats/symmetry.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "formats/parallel.h"

#define TILE 32

/* Swapping i and j changes nothing here, so the matrix's order does not matter. */
typedef struct {
    double *data;
    int64_t n;
    double sign;
    _Atomic int64_t conflict; /* the least j * n + i where the pair disagrees */
    atomic_bool repeated;
} mirror;

/* Returns whether the file gave both of some pair. */
static bool complete_tile(mirror *job, int64_t first_i, int64_t first_j) {
    int64_t n = job->n;
    bool repeated = false;
    for (int64_t j = first_j; j < yoke_min(first_j + TILE, n); j++) {
        for (int64_t i = yoke_max(first_i, j + 1); i < yoke_min(first_i + TILE, n); i++) {
            double *one = job->data + j * n + i;
            double *other = job->data + i * n + j;
            if (*one != 0 && *other != 0) {
                repeated = true;
                if (*one != job->sign * *other)
                    yoke_keep_least(&job->conflict, j * n + i);
            } else if (*one != 0) {
                *other = job->sign * *one;
            } else if (*other != 0) {
                *one = job->sign * *other;
            }
        }
    }
    return repeated;
}

static yoke_status complete_strips(yoke_worker *worker, int64_t begin, int64_t end,
                                   void *argument) {
    (void)worker;
    mirror *job = argument;
    for (int64_t j = begin * TILE; j < end * TILE; j += TILE) {
        for (int64_t i = j; i < job->n; i += TILE) {
            if (complete_tile(job, i, j))
                job->repeated = true;
        }
    }
    return YOKE_OK;
}

yoke_status yoke_complete_symmetry(const yoke_scanner *scanner, yoke_matrix matrix, double sign) {
    int64_t n = matrix.rows;
    mirror job = {matrix.data, n, sign, INT64_MAX, false};
    YOKE_TRY(yoke_for_parts(scanner->context, "mirror triangle", yoke_divide_up(n, TILE),
                            (size_t)(n * n) * sizeof(double), complete_strips, &job));
    const char *kind = sign < 0 ? "skew-symmetric" : "symmetric";
    if (job.conflict != INT64_MAX) {
        int64_t i = job.conflict % n + 1;
        int64_t j = job.conflict / n + 1;
        return yoke_scanner_fail(scanner, 0,
                                 "the banner says %s, but entries (%" PRId64 ", %" PRId64
                                 ") and (%" PRId64 ", %" PRId64
                                 ") disagree; list one triangle, or change it to general",
                                 kind, i, j, j, i);
    }
    if (job.repeated)
        yoke_warn(scanner->context,
                  "%s: this %s file lists both triangles; they agree, and each entry counts once",
                  scanner->path, kind);
    return YOKE_OK;
}
