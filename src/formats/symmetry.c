/* Walk the pairs tile by tile, so that both triangles stay in the cache. */
#include "formats/symmetry.h"

#include <inttypes.h>

#include "base/matrix.h"
#include "base/numbers.h"
#include "formats/parallel.h"

#define TILE 32

static const struct {
    const char *name;
    double signs[2]; /* that lead from the real and imaginary parts of a(i, j) to a(j, i) */
} symmetries[] = {
    [YOKE_GENERAL] = {"general", {0, 0}},
    [YOKE_SYMMETRIC] = {"symmetric", {1, 1}},
    [YOKE_SKEW] = {"skew-symmetric", {-1, -1}},
    [YOKE_HERMITIAN] = {"Hermitian", {1, -1}},
};

/* Swapping i and j changes nothing here, so the matrix's order does not matter. */
typedef struct {
    double *data;
    int64_t n;
    yoke_field field;
    const double *signs;
    _Atomic int64_t conflict; /* the least j * n + i where the pair disagrees */
    atomic_bool repeated;
} mirror;

const char *yoke_symmetry_name(yoke_symmetry symmetry) {
    return symmetries[symmetry].name;
}

YOKE_INLINE bool is_given(const double *value, int parts) {
    return value[0] != 0 || value[parts - 1] != 0;
}

/* Returns whether the file gave both entries. */
YOKE_INLINE bool complete_pair(mirror *job, int64_t i, int64_t j, int parts) {
    double *one = job->data + (j * job->n + i) * parts;
    double *other = job->data + (i * job->n + j) * parts;
    bool has_one = is_given(one, parts);
    bool has_other = is_given(other, parts);
    for (int part = 0; part < parts; part++) {
        if (has_one && !has_other)
            other[part] = job->signs[part] * one[part];
        else if (has_other && !has_one)
            one[part] = job->signs[part] * other[part];
        else if (one[part] != job->signs[part] * other[part])
            yoke_keep_least(&job->conflict, j * job->n + i);
    }
    return has_one && has_other;
}

YOKE_INLINE bool complete_tile(mirror *job, int64_t first_i, int64_t first_j, int parts) {
    bool repeated = false;
    for (int64_t j = first_j; j < yoke_min(first_j + TILE, job->n); j++) {
        for (int64_t i = yoke_max(first_i, j + 1); i < yoke_min(first_i + TILE, job->n); i++)
            repeated |= complete_pair(job, i, j, parts);
    }
    return repeated;
}

static yoke_status complete_strips(yoke_worker *worker, int64_t begin, int64_t end,
                                   void *argument) {
    (void)worker;
    mirror *job = argument;
    for (int64_t j = begin * TILE; j < end * TILE; j += TILE) {
        for (int64_t i = j; i < job->n; i += TILE) {
            if (job->field == YOKE_REAL ? complete_tile(job, i, j, 1) : complete_tile(job, i, j, 2))
                job->repeated = true;
        }
    }
    return YOKE_OK;
}

yoke_status yoke_complete_symmetry(const yoke_scanner *scanner, yoke_matrix matrix,
                                   yoke_symmetry symmetry) {
    if (symmetry == YOKE_GENERAL)
        return YOKE_OK;
    int64_t n = matrix.rows;
    mirror job = {matrix.data, n, matrix.field, symmetries[symmetry].signs, INT64_MAX, false};
    YOKE_TRY(yoke_for_parts(scanner->context, "mirror triangle", yoke_divide_up(n, TILE),
                            (size_t)(n * n) * yoke_entry_bytes(matrix.field), complete_strips,
                            &job));
    const char *kind = yoke_symmetry_name(symmetry);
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
