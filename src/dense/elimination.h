/* The two steps of which a factorisation is made, for LU and Cholesky alike. Ranges of columns are
 * whole granules. */
#ifndef YOKE_DENSE_ELIMINATION_H
#define YOKE_DENSE_ELIMINATION_H

#include "dense/factors.h"

typedef struct {
    int64_t begin, end;
} yoke_columns;

/* Factor columns that have had every update from their left. On YOKE_ERR_SINGULAR it sets
 * factors->broken_column. */
yoke_status yoke_factor_panel(yoke_team team, yoke_factors *factors, yoke_columns panel);

/* Update target, which lies to the right, with a factored panel. packed is NULL, or holds the
 * rows below the panel's diagonal block, from yoke_pack_left(). */
yoke_status yoke_apply_panel(yoke_team team, const yoke_factors *factors, yoke_columns panel,
                             const char *packed, yoke_columns target);

#endif
