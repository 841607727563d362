/* A call that solves a stack: its threads, failures, callbacks, options and arguments. */
#include <stdio.h>

#include "dense/stack/overlap.h"
#include "dense/support/stacks.h"

typedef struct {
    int64_t count, n;
} stack_size;

/* Through the lanes, one to a worker, and with the whole context for each. */
static const stack_size sizes[] = {
    {EMULATED ? 3003 : SIZED(20003, 3003), 3}, {203, 19}, {9, 110}, {2, 260}};

typedef struct {
    int64_t count;
    yoke_stack a, b, x;
    yoke_stack_report report;
} call;

static call new_call(yoke_field field, stack_size size) {
    call made = {.count = size.count,
                 .a = new_uniform_stack(field, size.count, size.n, size.n, 1),
                 .b = new_uniform_stack(field, size.count, size.n, 2, 2)};
    made.x = new_stack_like(made.b, size.count);
    return made;
}

static yoke_status solve(call *c, const yoke_solve_options *options) {
    return yoke_solve_stack(context, c->count, c->a, c->b, c->x, options, &c->report);
}

/* Make the last row the first, plus that much of itself. */
static void repeat_row(yoke_matrix a, double rest) {
    for (int64_t j = 0; j < a.columns; j++) {
        double *last = yoke_matrix_at(a, a.rows - 1, j);
        for (int part = 0; part < yoke_parts(a.field); part++)
            last[part] = yoke_matrix_at(a, 0, j)[part] + rest * last[part];
    }
}

static void check_same_bits(call first) {
    static const int thread_counts[] = {2, 5};
    replace_context((yoke_context_options){.threads = 1});
    expect_status(solve(&first, NULL), YOKE_OK);
    const int64_t last = first.count - 1;
    expect_small_residual(yoke_stack_at(first.a, last), yoke_stack_at(first.b, last),
                          yoke_stack_at(first.x, last));
    FOR_EACH(threads, thread_counts) {
        replace_context((yoke_context_options){.threads = *threads});
        /* Backward, so that each system has another lane, other neighbours and another worker. */
        call again = {.count = first.count,
                      .a = {yoke_stack_at(first.a, last), -first.a.stride},
                      .b = {yoke_stack_at(first.b, last), -first.b.stride},
                      .x = new_stack_like(first.x, first.count)};
        expect_status(solve(&again, NULL), YOKE_OK);
        expect(same_stack_bits(first.count, first.x,
                               (yoke_stack){yoke_stack_at(again.x, last), -again.x.stride}),
               "the answers differ on %d threads", *threads);
        expect(again.report.solved_singly == first.report.solved_singly &&
                   again.report.iterations == first.report.iterations &&
                   again.report.backward_error == first.report.backward_error,
               "the report differs on %d threads", *threads);
    }
}

static void same_bits_on_any_threads_and_at_any_position(void **state) {
    (void)state;
    FOR_EACH(size, sizes) {
        for (yoke_field field = YOKE_REAL; field <= YOKE_COMPLEX; field++) {
            name_case("field %d, n=%" PRId64, field, size->n);
            call c = new_call(field, *size);
            for (int64_t k = 1; k < c.count; k += 37)
                repeat_row(yoke_stack_at(c.a, k), 1e-11);
            check_same_bits(c);
            c.a.stride = 0;
            check_same_bits(c);
            free_matrices();
        }
    }
}

static void the_first_failure_is_named(void **state) {
    (void)state;
    FOR_EACH(size, sizes) {
        name_case("n=%" PRId64, size->n);
        call c = new_call(YOKE_REAL, *size);
        call good = c;
        good.x = new_stack_like(c.x, c.count);
        expect_status(solve(&good, NULL), YOKE_OK);
        /* The second worker meets its failure at once, long before the first meets the first. */
        const int64_t failed = (c.count - 1) / 2;
        repeat_row(yoke_stack_at(c.a, failed), 0);
        for (int64_t k = failed + 1; k < c.count; k++)
            *yoke_stack_at(c.b, k).data = NAN;
        char text[80];
        snprintf(text, sizeof text, "system %" PRId64 " (counting from 1): the matrix is singular",
                 failed + 1);
        expect_error(solve(&c, NULL), YOKE_ERR_SINGULAR, text);
        expect(c.report.failed == failed, "%" PRId64 " failed", c.report.failed);
        expect(same_stack_bits(failed, c.x, good.x), "those before it are not solved");
        expect(same_stack_bits(c.count - failed, stack_from(c.x, failed),
                               new_stack_like(c.x, c.count - failed)),
               "an answer that failed was written");
        c.a = (yoke_stack){yoke_stack_at(c.a, failed), 0};
        expect_error(solve(&c, NULL), YOKE_ERR_SINGULAR, "system 1 (");
        c.a = (yoke_stack){yoke_stack_at(good.a, c.count - 1), 0};
        expect_error(solve(&c, NULL), YOKE_ERR_ARGUMENT, "b has NaN");
        expect(c.report.failed == failed + 1, "%" PRId64 " failed", c.report.failed);
        free_matrices();
    }
}

/* A later column's failure must not find an earlier one overwritten. */
static void in_place_with_a_column_that_the_lanes_leave(void **state) {
    (void)state;
    call c = new_call(YOKE_REAL, (stack_size){16, 5});
    scale_matrix(column_of(yoke_stack_at(c.b, 6), 1), 1e200);
    const yoke_matrix b = new_copy(yoke_stack_at(c.b, 6));
    c.x = c.b;
    expect_status(solve(&c, NULL), YOKE_OK);
    expect(c.report.solved_singly == 1, "%" PRId64 " were left", c.report.solved_singly);
    expect_small_residual(yoke_stack_at(c.a, 6), b, yoke_stack_at(c.x, 6));
}

static void a_repeated_matrix_outlasts_an_extreme_b(void **state) {
    (void)state;
    call c = new_call(YOKE_REAL, (stack_size){40, 5});
    c.a.stride = 0;
    const yoke_matrix a = c.a.first;
    fill_constant(a, 0.125);
    for (int64_t i = 0; i < a.rows; i++)
        *yoke_matrix_at(a, i, i) = 0.25;
    /* Scaling it with the rows overflows, though x is only 4/3 of it. */
    fill_constant(c.b.first, 1e308);
    expect_status(solve(&c, NULL), YOKE_OK);
    expect(c.report.solved_singly == 1, "%" PRId64 " were left", c.report.solved_singly);
}

typedef struct {
    double done, cancel_at;
} watcher;

static void watch(void *user, const char *stage, double done) {
    watcher *seen = user;
    if (strcmp(stage, "solving the stack") != 0)
        return;
    expect(done > seen->done && done <= 1, "progress went from %g to %g", seen->done, done);
    seen->done = done;
    if (done >= seen->cancel_at)
        yoke_context_cancel(context);
}

static void progress_and_cancellation(void **state) {
    (void)state;
    FOR_EACH(size, sizes) {
        name_case("n=%" PRId64, size->n);
        watcher seen = {0};
        replace_context((yoke_context_options){.threads = 1, .progress = watch, .user = &seen});
        call c = new_call(YOKE_REAL, *size);
        expect_error(solve(&c, NULL), YOKE_ERR_CANCELLED, "cancelled");
        expect(c.report.failed == -1 && isnan(*yoke_stack_at(c.x, c.count - 1).data), "it went on");
        c.count = 1;
        expect_status(solve(&c, NULL), YOKE_ERR_CANCELLED);
        yoke_context_resume(context);
        c.count = size->count;
        seen = (watcher){.cancel_at = 2};
        expect_status(solve(&c, NULL), YOKE_OK);
        expect(seen.done == 1, "progress ended at %g", seen.done);
        seen.done = 0;
        replace_context((yoke_context_options){.threads = 3, .progress = watch, .user = &seen});
        expect_status(solve(&c, NULL), YOKE_OK);
    }
}

static void other_options_go_to_the_ordinary_solver(void **state) {
    (void)state;
    static const yoke_solve_options cases[] = {{.precision = YOKE_PRECISION_FP32},
                                               {.method = YOKE_METHOD_CHOLESKY},
                                               {.scaling = YOKE_SCALING_ON},
                                               {.panel_width = 16},
                                               {.interval = 2}};
    FOR_EACH(options, cases) {
        name_case("options %d", (int)(options - cases));
        call c = new_call(YOKE_REAL, (stack_size){60, 20});
        expect_status(solve(&c, options), YOKE_OK);
        expect(c.report.solved_singly == c.count, "the lanes took some");
        const yoke_stack alone = new_stack_like(c.x, c.count);
        for (int64_t k = 0; k < c.count; k++)
            expect_status(yoke_solve(context, yoke_stack_at(c.a, k), yoke_stack_at(c.b, k),
                                     yoke_stack_at(alone, k), options, NULL),
                          YOKE_OK);
        expect(same_stack_bits(c.count, c.x, alone), "the answers differ from single ones");
    }
}

static void expect_refused(call c, yoke_solve_options options, const char *text) {
    expect_error(solve(&c, &options), YOKE_ERR_ARGUMENT, text);
}

static void bad_arguments(void **state) {
    (void)state;
    const call good = new_call(YOKE_REAL, (stack_size){9, 4});
    expect_refused(good, (yoke_solve_options){.precision = 99}, "precision");
    expect_refused(good, (yoke_solve_options){.method = 99}, "method");
    expect_refused(good, (yoke_solve_options){.scaling = 99}, "scaling");
    expect_refused(good, (yoke_solve_options){.stored = 99}, "stored");
    expect_refused(good, (yoke_solve_options){.right_hand_sides = -1}, "right_hand_sides");
    call c[9];
    FOR_EACH(one, c)
        *one = good;
    c[0].count = -1;
    c[1].a.first.columns = 3;
    c[2].b.first.rows = 3;
    c[3].x.first.field = YOKE_COMPLEX;
    c[4].b.first.data = NULL;
    c[5].a.stride = INT64_MIN;
    c[6].x.stride = 7;
    c[7].x = stack_from(good.b, 1);
    c[8].x.first.data = yoke_stack_at(good.a, 8).data;
    static const char *const texts[] = {"count is negative", "square",     "b has 3 rows",
                                        "x must be real",    "b is NULL",  "too large",
                                        "overlaps itself",   "overlaps b", "overlaps the matrices"};
    FOR_EACH(one, c)
        expect_refused(*one, (yoke_solve_options){0}, texts[one - c]);
    expect(same_stack_bits(good.count, good.x, new_stack_like(good.x, good.count)), "x changed");
}

static void empty_stacks(void **state) {
    (void)state;
    const yoke_stack square = {.first = {.rows = 3, .columns = 3}, .stride = 9};
    const yoke_stack empty = {.first = {0}};
    expect_status(yoke_solve_stack(context, 0, square, square, square, NULL, NULL), YOKE_OK);
    expect_status(yoke_solve_stack(context, INT64_MAX, empty, empty, empty, NULL, NULL), YOKE_OK);
    call c = new_call(YOKE_REAL, (stack_size){5, 3});
    c.b.first.columns = c.x.first.columns = 0;
    expect_status(solve(&c, NULL), YOKE_OK);
}

enum { ARENA = 2048 };

static yoke_stack random_stack(random_stream *stream, double *arena) {
    yoke_matrix m = {.data = arena + ARENA / 2 + random_below(stream, 60)};
    m.rows = 1 + random_below(stream, 3);
    m.columns = 1 + random_below(stream, 3);
    m.order = (yoke_order)random_below(stream, 2);
    m.field = (yoke_field)random_below(stream, 2);
    m.leading = (m.order == YOKE_ROW_MAJOR ? m.columns : m.rows) + random_below(stream, 25);
    return (yoke_stack){m, random_below(stream, 61) - 30};
}

/* Add 1 to every number of the stack. Returns whether one was not 0. */
static bool mark(int64_t count, yoke_stack stack) {
    const yoke_matrix m = stack.first;
    bool marked = false;
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < m.rows * m.columns; i++)
            for (int part = 0; part < yoke_parts(m.field); part++)
                marked |=
                    yoke_matrix_at(yoke_stack_at(stack, k), i % m.rows, i / m.rows)[part]++ > 0;
    return marked;
}

static void overlap_is_exact(void **state) {
    (void)state;
    random_stream stream = random_start(1);
    static double arena[ARENA];
    for (int trial = 0; trial < SIZED(20000, 3000); trial++) {
        name_case("trial %d", trial);
        const int64_t count = 1 + random_below(&stream, 6);
        const yoke_stack one = random_stack(&stream, arena);
        yoke_stack other = random_stack(&stream, arena);
        other.stride = trial % 3 ? other.stride : one.stride;
        memset(arena, 0, sizeof arena);
        const bool itself = mark(count, one);
        expect(yoke_stack_overlaps_itself(count, one) == itself, "wrong about one stack");
        if (itself)
            continue;
        const bool both = mark(count, other);
        expect(yoke_stack_overlaps_itself(count, other) ||
                   yoke_stacks_overlap(count, one, other) == both,
               "wrong about two stacks");
    }
}

static void augmented_matrices_are_solved_in_place(void **state) {
    (void)state;
    call c = {.count = 50, .a = new_uniform_stack(YOKE_REAL, 50, 4, 5, 1)};
    c.a.first.leading = 5;
    c.x = c.b = (yoke_stack){column_of(c.a.first, 4), c.a.stride};
    c.a.first.columns = 4;
    const yoke_matrix b = new_copy(yoke_stack_at(c.b, 49));
    expect_status(solve(&c, NULL), YOKE_OK);
    expect_small_residual(yoke_stack_at(c.a, 49), b, yoke_stack_at(c.x, 49));
}

static yoke_status solve_on_a_new_context(void *argument) {
    const call *c = argument;
    yoke_context *own = NULL;
    yoke_status status = yoke_context_create(&(yoke_context_options){.threads = 1}, &own);
    if (status == YOKE_OK)
        status = yoke_solve_stack(own, c->count, c->a, c->b, c->x, NULL, NULL);
    yoke_context_destroy(own);
    return status;
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    call c = new_call(YOKE_REAL, (stack_size){2000, 3});
    repeat_row(c.a.first, 1e-11);
    test_each_allocation_failing(solve_on_a_new_context, &c);
    c = new_call(YOKE_REAL, (stack_size){2, 110});
    c.a.stride = 0;
    test_each_allocation_failing(solve_on_a_new_context, &c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        dense_test(same_bits_on_any_threads_and_at_any_position),
        dense_test(the_first_failure_is_named),
        dense_test(in_place_with_a_column_that_the_lanes_leave),
        dense_test(a_repeated_matrix_outlasts_an_extreme_b),
        dense_test(progress_and_cancellation),
        dense_test(other_options_go_to_the_ordinary_solver),
        dense_test(bad_arguments),
        dense_test(empty_stacks),
        dense_test(overlap_is_exact),
        dense_test(augmented_matrices_are_solved_in_place),
        dense_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
