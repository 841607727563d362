/* Each round takes the true residuals, retires the columns that are done, and corrects the rest.
 *
 * A correction is a plain step, x += M^-1 r, while those gain enough, and after that a cycle of
 * GMRES. A column whose error stops halving is accepted only if it is already near the goal. */
#include "dense/refine.h"

#include <math.h>
#include <string.h>

#include "base/context.h"
#include "base/numbers.h"

/* From this many columns, FP64 factors get one look at the speed of matrix products. */
#define FEWEST_IN_BULK 16

static int64_t rows_of(const yoke_batch *batch) {
    return batch->system.factors->padded;
}

static double largest(const yoke_batch *batch, double *vectors, int column) {
    return batch->system.factors->fp64->largest(yoke_batch_vector(batch, vectors, column),
                                                rows_of(batch));
}

static void copy_column(const yoke_batch *batch, double *to, double *from, int column) {
    memcpy(yoke_batch_vector(batch, to, column), yoke_batch_vector(batch, from, column),
           (size_t)rows_of(batch) * sizeof(double));
}

static bool in_fp64(const yoke_batch *batch) {
    return batch->system.factors->options.precision == YOKE_PRECISION_FP64;
}

static yoke_status solve(yoke_batch *batch, int count, const double *b, const double *base) {
    yoke_factor_solve job = {
        batch->system.transposed, count, batch->leading, b, base, batch->x, batch->scratch};
    return yoke_factors_solve(batch->system.factors, &job);
}

static void start_column(yoke_batch *batch, int j, const void *unused) {
    (void)unused;
    yoke_column *column = &batch->columns[j];
    column->stage = YOKE_REFINING;
    column->best_error = INFINITY;
    column->b_size = largest(batch, batch->b, j);
    column->r_size = column->b_size;
}

yoke_status yoke_batch_start(yoke_batch *batch) {
    batch->steps = 0;
    YOKE_TRY(yoke_batch_for_each(batch, batch->count, start_column, NULL));
    return solve(batch, batch->count, batch->b, NULL);
}

double yoke_goal_tolerance(const yoke_system *system, yoke_goal goal) {
    if (goal == YOKE_GOAL_NORMWISE)
        return system->threshold;
    return goal == YOKE_GOAL_PROBE ? 1e-6 : system->tolerance;
}

/* What a column may end with when it stops improving. Lower precisions leave the rest to FP64. */
static double stalled_tolerance(const yoke_batch *batch, yoke_goal goal) {
    if (goal != YOKE_GOAL_COMPONENTWISE)
        return yoke_goal_tolerance(&batch->system, goal);
    return (in_fp64(batch) ? 2 + sqrt((double)batch->system.a->n) : 2) * YOKE_EPSILON;
}

static yoke_status compute_residuals(yoke_batch *batch, int count) {
    bool componentwise = batch->columns[0].goal != YOKE_GOAL_NORMWISE;
    const int64_t rows = rows_of(batch);
    for (int j = 0; j < count; j++) {
        copy_column(batch, batch->r, batch->b, j);
        if (componentwise)
            batch->system.factors->fp64->magnitudes(yoke_batch_vector(batch, batch->b, j),
                                                    yoke_batch_vector(batch, batch->magnitudes, j),
                                                    rows);
    }
    yoke_vectors vectors = {count,
                            batch->leading,
                            batch->x,
                            batch->r,
                            componentwise ? batch->scratch : NULL,
                            componentwise ? batch->magnitudes : NULL};
    return yoke_operator_subtract(batch->system.factors->context, batch->system.a,
                                  batch->system.transposed, &vectors);
}

/* |S| |x| + |b| in norms. */
static double size_of_terms(const yoke_batch *batch, int j) {
    return batch->system.norm * largest(batch, batch->x, j) + batch->columns[j].b_size;
}

static double error_of(const yoke_batch *batch, int j) {
    const yoke_column *column = &batch->columns[j];
    if (column->goal == YOKE_GOAL_COMPONENTWISE)
        return batch->system.factors->fp64->largest_ratio(
            yoke_batch_vector(batch, batch->r, j), yoke_batch_vector(batch, batch->magnitudes, j),
            rows_of(batch));
    double residual = largest(batch, batch->r, j);
    /* With a huge x, rounding alone could make the residual vanish. */
    if (column->goal == YOKE_GOAL_PROBE)
        return (residual + YOKE_EPSILON / 8 * largest(batch, batch->magnitudes, j)) /
               column->b_size;
    return residual / (size_of_terms(batch, j) * (double)batch->system.a->n * YOKE_EPSILON);
}

/* Arioli, Demmel and Duff's error for sparse systems. In a row whose terms are all at the level of
 * rounding noise, the componentwise error is noise over noise; such a row is measured by norms. */
static double sparse_error_of(const yoke_batch *batch, int j) {
    const double *r = yoke_batch_vector(batch, batch->r, j);
    const double *magnitudes = yoke_batch_vector(batch, batch->magnitudes, j);
    const int64_t n = batch->system.a->n;
    const double terms = size_of_terms(batch, j);
    double worst = 0;
    for (int64_t i = 0; i < n; i++) {
        bool noise = magnitudes[i] <= 1000 * (double)n * YOKE_EPSILON * terms;
        double error = fabs(r[i]) / (noise ? terms : magnitudes[i]);
        worst = error > worst || isnan(error) ? error : worst;
    }
    return isfinite(terms) ? worst : INFINITY;
}

/* Entries of x that should be zero come out as noise, which no step removes. */
static void clean(yoke_batch *batch, int j) {
    double *x = yoke_batch_vector(batch, batch->x, j);
    double noise = 0x1p-44 * largest(batch, batch->x, j);
    for (int64_t i = 0; i < rows_of(batch); i++)
        x[i] = fabs(x[i]) < noise ? 0 : x[i];
}

typedef struct {
    bool krylov; /* the last correction was by GMRES */
    bool wants_krylov;
    bool failed;
} round_state;

/* The error has stopped halving, and GMRES has been tried or cannot help. Each stage gets one more
 * residual, with no correction before it. */
static void handle_stall(yoke_batch *batch, int j, round_state *round) {
    yoke_column *column = &batch->columns[j];
    if (column->goal == YOKE_GOAL_COMPONENTWISE && column->stage == YOKE_REFINING) {
        clean(batch, j);
        column->stage = YOKE_CLEANED;
    } else if (column->stage == YOKE_CLEANED && in_fp64(batch) && isfinite(column->best_error)) {
        copy_column(batch, batch->x, batch->best, j);
        column->stage = YOKE_RESTORED;
    } else {
        round->failed = true;
    }
    memset(yoke_batch_vector(batch, batch->r, j), 0, (size_t)rows_of(batch) * sizeof(double));
}

static void judge(yoke_batch *batch, int j, round_state *round) {
    yoke_column *column = &batch->columns[j];
    const double tolerance = yoke_goal_tolerance(&batch->system, column->goal);
    const double acceptable = stalled_tolerance(batch, column->goal);
    if (column->stage == YOKE_RESTORED) {
        column->error = sparse_error_of(batch, j);
        column->stage = YOKE_VERIFIED;
        round->failed |= !(column->error <= acceptable);
        return;
    }
    const double error = column->error = error_of(batch, j);
    if (error <= tolerance) {
        column->stage = YOKE_VERIFIED;
        return;
    }
    if (!isfinite(error)) {
        round->failed = true;
        return;
    }
    const bool halved = error <= column->best_error / 2;
    if (error < column->best_error) {
        column->best_error = error;
        copy_column(batch, batch->best, batch->x, j);
    }
    const double r_size = largest(batch, batch->r, j);
    const double gain = r_size / column->r_size;
    column->r_size = r_size;
    /* GMRES sees only the residual's norm, so it cannot help once that is at rounding level. */
    const bool above_noise = r_size > 4 * YOKE_EPSILON * size_of_terms(batch, j);
    const bool out_of_steps = batch->steps >= batch->system.most_steps;

    if (halved && !out_of_steps) {
        double least_gain = batch->system.clustered ? 0.25 : 0x1p-6;
        round->wants_krylov |= gain > least_gain && above_noise && !in_fp64(batch);
    } else if (column->best_error <= acceptable) {
        copy_column(batch, batch->x, batch->best, j);
        column->error = column->best_error;
        column->stage = YOKE_VERIFIED;
    } else if (!round->krylov && above_noise && !out_of_steps && column->stage == YOKE_REFINING) {
        round->wants_krylov = true;
    } else {
        handle_stall(batch, j, round);
    }
}

static void swap_vectors(const yoke_batch *batch, double *vectors, int one, int other) {
    double *a = yoke_batch_vector(batch, vectors, one);
    double *b = yoke_batch_vector(batch, vectors, other);
    for (int64_t i = 0; i < rows_of(batch); i++) {
        double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

/* Move the verified columns behind the others, and return how many others there are. */
static int retire(yoke_batch *batch, int active) {
    for (int j = active - 1; j >= 0; j--) {
        if (batch->columns[j].stage != YOKE_VERIFIED || j == --active)
            continue;
        yoke_column held = batch->columns[j];
        batch->columns[j] = batch->columns[active];
        batch->columns[active] = held;
        double *const moved[] = {batch->b, batch->x, batch->r, batch->best};
        for (size_t i = 0; i < YOKE_COUNT(moved); i++)
            swap_vectors(batch, moved[i], j, active);
    }
    return active;
}

/* FP64 factors of a matrix that was not scaled are LAPACK's own, up to rounding, so their first
 * answer is as good as dgesv's. With many columns that is accepted, since refining would double
 * the cost. The bound still stops an answer that pivot growth has spoilt. */
static void screen_column(yoke_batch *batch, int j, const void *unused) {
    (void)unused;
    double n = (double)batch->system.a->n;
    double units = batch->system.a->row_scale ? 8 : 2 + sqrt(n) + n / 8;
    batch->columns[j].error = error_of(batch, j);
    if (batch->columns[j].error <= units * YOKE_EPSILON)
        batch->columns[j].stage = YOKE_VERIFIED;
}

static yoke_status correct(yoke_batch *batch, int active, bool krylov) {
    if (!krylov) {
        batch->steps++;
        return solve(batch, active, batch->r, batch->x);
    }
    const int before = batch->steps;
    for (int first = 0; first < active; first += YOKE_GMRES_WIDTH) {
        int steps = before;
        yoke_status status =
            yoke_gmres_cycle(batch, first, (int)yoke_min(YOKE_GMRES_WIDTH, active - first), &steps);
        batch->steps = (int)yoke_max(batch->steps, steps);
        YOKE_TRY(status);
    }
    return YOKE_OK;
}

yoke_status yoke_batch_refine(yoke_batch *batch) {
    int active = batch->count;
    if (in_fp64(batch) && active >= FEWEST_IN_BULK) {
        YOKE_TRY(yoke_bulk_residuals(batch));
        YOKE_TRY(yoke_batch_for_each(batch, active, screen_column, NULL));
        active = retire(batch, active);
    }
    bool krylov = false;
    while (active > 0) {
        YOKE_TRY(compute_residuals(batch, active));
        round_state round = {.krylov = krylov};
        for (int j = 0; j < active; j++)
            judge(batch, j, &round);
        if (round.failed)
            return YOKE_ERR_NOT_CONVERGED;
        active = retire(batch, active);
        krylov |= round.wants_krylov;
        bool any_to_correct = false;
        for (int j = 0; j < active; j++)
            any_to_correct |= largest(batch, batch->r, j) > 0;
        if (any_to_correct)
            YOKE_TRY(correct(batch, active, krylov));
    }
    return YOKE_OK;
}
