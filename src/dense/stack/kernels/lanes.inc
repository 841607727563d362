/* Small systems, one in each lane: copy them in, scale the rows, factor, refine, and copy out the
 * answers that pass. A lane does the same arithmetic whatever its neighbours hold. */
#include "group.h"

#include "factor.inc"
#include "residual.inc"
#include "verify.inc"

/* Hand out the next count vectors. */
INLINE void *take(vector **unused, int64_t count) {
    *unused += count;
    return *unused - count;
}

INLINE int64_t leading_for(int64_t n) {
    return yoke_max(n + RIDERS, yoke_round_up(n, PANEL)) | 1;
}

/* Transposing writes up to LANES vectors past its end, and residuals ROWS entries. */
static size_t scratch_bytes(const yoke_lane_job *job) {
    const int64_t n = job->n;
    const int64_t entries =
        n * (n + leading_for(n) + job->columns * yoke_parts(job->b_field)) + 8 * (n + ROWS) + LANES;
    return (size_t)yoke_round_up(entries * (int64_t)sizeof(entry), YOKE_GRANULE_BYTES);
}

INLINE void lay_out(group *g, const yoke_lane_job *job, vector *unused) {
    const int64_t n = g->n = job->n;
    const bool by_rows = job->a.across == PARTS;
    g->a_down = by_rows ? n : 1;
    g->a_across = by_rows ? 1 : n;
    g->leading = leading_for(n);
    g->a = take(&unused, PARTS * n * n + LANES);
    g->lu = take(&unused, PARTS * n * g->leading);
    g->scales = take(&unused, n);
    g->pivots = take(&unused, n);
    g->biases = take(&unused, n);
    g->weights = take(&unused, n);
    g->sizes = take(&unused, n + ROWS);
    g->r = take(&unused, PARTS * (n + ROWS));
    g->b = take(&unused, PARTS * n);
    g->step = take(&unused, PARTS * n);
    g->answers = take(&unused, 0);
}

/* The matrices of the group after this one, if they lie close together. */
INLINE forecast foresee(const yoke_lane_job *job, int64_t first) {
    const int64_t begin = first + LANES;
    const int64_t end = yoke_min(begin + LANES, job->count);
    const int64_t next = job->a.next;
    if (begin >= end || next <= 0 || next > 2 * PARTS * job->n * job->n)
        return (forecast){0};
    /* The fetches are spread over the whole group's time, since bursts would hold up its loads. */
    const double calls = 0.5 + 2.0 / ROWS + (double)job->n * (1.0 / (3 * PANEL * TILE));
    const int64_t pace = yoke_min((int64_t)(1.25 * sizeof(entry) / calls) + 1, YOKE_GRANULE_BYTES);
    return (forecast){(const char *)(job->a.data + end * next),
                      (end - begin) * next * (int64_t)sizeof(double), pace};
}

/* Make the other triangle the mirror of the stored one, and take the conjugate if asked. */
static void complete_matrix(const group *g, const yoke_lane_job *job) {
    const bool lower = job->stored == YOKE_STORED_LOWER;
    const int64_t down = lower ? g->a_down : g->a_across;
    const int64_t across = lower ? g->a_across : g->a_down;
    for (int64_t i = 0; job->stored != YOKE_STORED_FULL && i < g->n; i++) {
        entry *diagonal = &g->a[i * (down + across)];
        *diagonal = ENTRY(diagonal->re, (vector){0});
        for (int64_t j = 0; j < i; j++)
            g->a[j * down + i * across] = conjugated(g->a[i * down + j * across]);
    }
    for (int64_t i = 0; PARTS == 2 && job->conjugate && i < g->n * g->n; i++)
        g->a[i] = conjugated(g->a[i]);
}

static void load_matrix(const group *g, const yoke_lane_job *job, int64_t first, int count) {
    const int64_t line = PARTS * g->n;
    const int64_t between = job->a.across == PARTS ? job->a.down : job->a.across;
    const int64_t lines = between == line ? 1 : g->n;
    const double *source = job->a.data + first * job->a.next;
    for (int64_t i = 0; i < lines; i++)
        job->fp64->transpose(source + i * between, job->a.next, lines == 1 ? line * g->n : line,
                             count, g->a + i * g->n, LANES);
    complete_matrix(g, job);
}

/* Start the factors from the matrix and the riders, with each row scaled by the power of two that
 * brings its sum between 1 and 2. Returns the lanes whose sums are in range. */
static mask scale_rows(const group *g, const double *probe) {
    const int64_t n = g->n;
    const int64_t across = g->a_across;
    mask fits = mask_of(~0U);
    for (int64_t first = 0; first < n; first += ROWS) {
        const entry *rows[ROWS];
        entry *targets[ROWS];
        vector scales[ROWS];
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            rows[i] = g->a + row_in_turn(g, first, i) * g->a_down;
            targets[i] = g->lu + row_in_turn(g, first, i) * g->leading;
            scales[i] = (vector){0};
        }
        for (int64_t j = 0; j < n; j++) {
            UNROLL
            for (int i = 0; i < ROWS; i++)
                scales[i] += size_of(rows[i][j * across]);
        }
        UNROLL
        for (int i = 0; i < ROWS; i++) {
            if (first + i == n)
                break;
            fits &= in_range(scales[i]);
            const vector scale = g->scales[first + i] = inverse_power(scales[i]);
            for (int64_t j = 0; j < n; j++)
                targets[i][j] = scaled(rows[i][j * across], scale);
            targets[i][n] = scaled(g->b[first + i], scale);
            targets[i][n + 1] = splat_entry(probe + PARTS * (first + i));
            if (n + RIDERS < yoke_round_up(n, PANEL))
                targets[i][n + RIDERS] = (entry){0};
        }
    }
    return fits;
}

/* With a real matrix, each part of a complex right-hand side is a column of its own. */
INLINE int columns_in_one(const yoke_lane_job *job) {
    return PARTS == 1 ? yoke_parts(job->b_field) : 1;
}

INLINE double *column_at(const yoke_lane_job *job, yoke_stack_view view, int64_t index,
                         int64_t column) {
    const int split = columns_in_one(job) - 1;
    return view.data + index * view.next + (column >> split) * view.across + (column & split);
}

INLINE vector gather(const double *first, const int64_t offsets[LANES]) {
    vector lanes = {0};
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = first[offsets[lane]];
    return lanes;
}

static void load_column(const group *g, const yoke_lane_job *job, int64_t first, int count,
                        int64_t column) {
    int64_t offsets[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        offsets[lane] = lane < count ? lane * job->b.next : 0;
    const double *b = column_at(job, job->b, first, column);
    for (int64_t i = 0; i < g->n; i++) {
        const double *parts = b + i * job->b.down;
        g->b[i] = ENTRY(gather(parts, offsets),
                        job->b_field == YOKE_COMPLEX ? gather(parts + 1, offsets) : (vector){0});
    }
}

static void store_column(const group *g, const yoke_lane_job *job, int64_t first, unsigned lanes,
                         int64_t column) {
    const int64_t n = g->n;
    const yoke_stack_view x = job->x;
    const vector *answer = (const vector *)(g->answers + column * n);
    for (; lanes; lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        double *target = column_at(job, x, first + lane, column);
        for (int64_t i = 0; i < n; i++) {
            UNROLL
            for (int part = 0; part < PARTS; part++)
                target[i * x.down + part] = answer[i * PARTS + part][lane];
        }
    }
}

/* Factor and test the matrices, and solve for the column in b. Returns the lanes that are sound. */
static mask start(group *g, const yoke_lane_job *job, int64_t first, int count) {
    load_matrix(g, job, first, count);
    const mask fits = scale_rows(g, job->probe);
    factor(g);
    /* Zeros take the riders' place, because a narrow last panel is read whole. */
    for (int64_t i = 0; i < g->n; i++) {
        entry *riders = g->lu + i * g->leading + g->n;
        g->answers[i] = riders[0];
        g->step[i] = riders[1];
        riders[0] = riders[1] = (entry){0};
    }
    return fits & test_probe(g, job->probe);
}

static unsigned solve_group(const yoke_lane_job *job, int64_t first, int count,
                            yoke_lane_state *state) {
    group g;
    lay_out(&g, job, state->scratch);
    g.ahead = foresee(job, first);
    const int64_t columns = job->columns * columns_in_one(job);
    const bool repeated = job->a.next == 0;
    /* Factors that serve other systems must not depend on this one's b. */
    if (repeated && !state->factored) {
        memset(g.b, 0, (size_t)g.n * sizeof(entry));
        state->sound = lanes_of(start(&g, job, first, LANES));
        state->factored = true;
    }
    verdict all = {.sound = mask_of((1U << count) - 1)};
    for (int64_t j = 0; j < columns; j++) {
        entry *x = g.answers + j * g.n;
        load_column(&g, job, first, count, j);
        if (j == 0 && !repeated)
            state->sound = lanes_of(start(&g, job, first, count));
        else
            solve(&g, g.b, x);
        all.sound &= mask_of(state->sound);
        refine(&g, x, &all);
    }
    const unsigned solved = lanes_of(all.sound);
    for (int64_t j = 0; j < columns; j++)
        store_column(&g, job, first, solved, j);
    const double error = largest_lane(blend(all.sound, all.error, (vector){0}));
    state->backward_error = error > state->backward_error ? error : state->backward_error;
    state->iterations = (int)yoke_max(
        state->iterations, (int64_t)largest_lane(blend(all.sound, all.steps, (vector){0})));
    return ((1U << count) - 1) & ~solved;
}
